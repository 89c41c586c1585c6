/* `passwatch report`: a view of the dashboard as one file. */
#include "daemon/commands/command.h"

#include "daemon/queries/views/report.h"

enum {
    DAYS_A_WEEK = 7,
    MOST_DAYS = 36500,
};

typedef struct {
    char *output;
    char *format;
    char *pipeline;
    char *metric;
    int days;
} Options;

static void options_clear(Options *options)
{
    g_free(options->output);
    g_free(options->format);
    g_free(options->pipeline);
    g_free(options->metric);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool choose_format(const Options *options, ReportFormat *format, GError **error)
{
    static const char *const NAMES[] = {"html", "htm", "markdown", "md", NULL};
    const char *ending = options->output ? strrchr(options->output, '.') : NULL;
    g_autofree char *name = g_ascii_strdown(options->format ? options->format
                                            : ending        ? ending + 1
                                                            : "",
                                            -1);
    *format = g_str_has_prefix(name, "htm") ? REPORT_HTML : REPORT_MARKDOWN;
    return !options->format || g_strv_contains(NAMES, name) ||
           fail(error, ERROR_INPUT, "unknown format \"%s\"; it is html or markdown",
                options->format);
}

static char *compare(const Project *project, char *const *operands, const Options *options,
                     ReportFormat format, GError **error)
{
    g_auto(GStrv) ends =
        operands[1] ? g_strdupv((char **)operands) : g_strsplit(operands[0], "..", 2);
    if (g_strv_length(ends) != 2 || options->days != DAYS_A_WEEK) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "give BASE and HEAD for a comparison, or --days and neither for a summary");
        return NULL;
    }
    return report_comparison(project, g_strstrip(ends[0]), g_strstrip(ends[1]), options->pipeline,
                             options->metric, format, error);
}

static char *summarise(const Project *project, const Options *options, ReportFormat format,
                       GError **error)
{
    if (options->pipeline || options->metric)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "--pipeline and --metric need BASE and HEAD");
    else if (options->days < 1 || options->days > MOST_DAYS)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "--days has to be from 1 to %d",
                    MOST_DAYS);
    return *error ? NULL : report_summary(project, options->days, format);
}

ExitStatus command_report(Invocation *call, GError **error)
{
    g_auto(Options) options = {.days = DAYS_A_WEEK};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&options.output,
         "Write to FILE; a name that ends in .html gets HTML", "FILE"},
        OPTION_TEXT("format", &options.format, "html or markdown", "FORMAT"),
        {"days", 0, 0, G_OPTION_ARG_INT, &options.days, "Sum up the last N days, not 7", "N"},
        OPTION_TEXT("pipeline", &options.pipeline, "Compare only this pipeline", "NAME"),
        OPTION_TEXT("metric", &options.metric, "Compare this metric", "NAME"),
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    ReportFormat format;
    if (!command_open(call, entries, &project, error) || !choose_format(&options, &format, error))
        return EXIT_BAD_INPUT;
    format = call->json ? REPORT_JSON : format;
    g_autofree char *text = call->operands[0]
                                ? compare(&project, call->operands, &options, format, error)
                                : summarise(&project, &options, format, error);
    if (!text)
        return EXIT_BAD_INPUT;
    if (!store_check(project.store, error))
        return EXIT_INFRASTRUCTURE;
    if (command_redirect(options.output, error))
        fputs(text, stdout);
    return EXIT_CLEAN;
}
