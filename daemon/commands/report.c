/* `passwatch report`: a view of the dashboard as one file. */
#include "daemon/commands/command.h"

#include "daemon/queries/views/views.h"
#include "reports/render/markdown.h"
#include "reports/render/web/data.h"
#include "reports/render/web/template.h"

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

static bool choose_format(const Options *options, bool *is_html, GError **error)
{
    static const char *const NAMES[] = {"html", "htm", "markdown", "md", NULL};
    const char *ending = options->output ? strrchr(options->output, '.') : NULL;
    g_autofree char *name = g_ascii_strdown(options->format ? options->format
                                            : ending        ? ending + 1
                                                            : "",
                                            -1);
    *is_html = g_str_has_prefix(name, "htm");
    return !options->format || g_strv_contains(NAMES, name) ||
           fail(error, ERROR_INPUT, "unknown format \"%s\"; it is html or markdown",
                options->format);
}

/* An address that only this machine reaches is no use in a file that travels. */
static char *root_of(const Config *config)
{
    const char *url = config->api.url;
    if (!url ||
        g_regex_match_simple("^https?://(localhost|127\\.[\\d.]+|\\[::1\\])([:/]|$)", url, 0, 0))
        return NULL;
    return g_strconcat(url, g_str_has_suffix(url, "/") ? "" : "/", NULL);
}

/* A page says what it lacks, but a file that CI keeps must not pass for a clean comparison. */
static bool is_complete(const ComparisonView *view, const Options *options, GError **error)
{
    const RevisionView *side = revision_view_is_measured(view->base) ? view->head : view->base;
    if (!revision_view_is_measured(side) && view->findings->len == 0)
        return fail(
            error, ERROR_INPUT,
            "nothing is stored for %s; `passwatch compare --no-merge BASE HEAD` measures both",
            side->revision->hash);
    if (options->pipeline && !view->metric)
        return fail(error, ERROR_INPUT, "the head has no figures of a pipeline \"%s\"",
                    options->pipeline);
    return !options->metric || g_strcmp0(options->metric, view->metric) == 0 ||
           fail(error, ERROR_INPUT, "the head has no figures of a metric \"%s\"", options->metric);
}

static ComparisonView *compare(const Project *project, char *const *operands,
                               const Options *options, GError **error)
{
    g_auto(GStrv) ends =
        operands[1] ? g_strdupv((char **)operands) : g_strsplit(operands[0], "..", 2);
    if (g_strv_length(ends) != 2 || options->days != DAYS_A_WEEK) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "give BASE and HEAD for a comparison, or --days and neither for a summary");
        return NULL;
    }
    g_autofree char *head = answer_revision(project, g_strstrip(ends[1]), error);
    g_autofree char *base = head ? answer_revision(project, g_strstrip(ends[0]), error) : NULL;
    if (!base)
        return NULL;
    g_autoptr(json_t) query = json_pack("{so so}", "pipeline", json_text(options->pipeline),
                                        "metric", json_text(options->metric));
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    g_autoptr(ComparisonView) view = view_comparison(project, timeline, base, head, query);
    return is_complete(view, options, error) ? g_steal_pointer(&view) : NULL;
}

static SummaryView *summarise(const Project *project, const Options *options, GError **error)
{
    if (options->pipeline || options->metric)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "--pipeline and --metric need BASE and HEAD");
    else if (options->days < 1 || options->days > MOST_DAYS)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "--days has to be from 1 to %d",
                    MOST_DAYS);
    return *error ? NULL : view_summary(project, options->days);
}

/* One of the two views is NULL. */
static char *render(const Project *project, const ComparisonView *comparison,
                    const SummaryView *summary, bool is_json, bool is_html)
{
    g_autofree char *root = root_of(project->config);
    if (!is_json && !is_html)
        return summary ? markdown_summary(summary, root) : markdown_comparison(comparison, root);
    g_autoptr(json_t) data =
        summary ? data_of_summary(summary) : data_of_comparison(comparison, NULL);
    page_frame(data, project, root);
    json_object_set_new(data, "explained",
                        page_profiles(project, summary ? summary->fresh : comparison->findings));
    json_object_set_new(data, "is_report", json_true());
    return is_json ? json_to_text(data) : template_render(summary ? "summary" : "comparison", data);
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
    bool is_html;
    if (!command_open(call, entries, &project, error) || !choose_format(&options, &is_html, error))
        return EXIT_BAD_INPUT;
    g_autoptr(ComparisonView) comparison =
        call->operands[0] ? compare(&project, call->operands, &options, error) : NULL;
    g_autoptr(SummaryView) summary =
        call->operands[0] ? NULL : summarise(&project, &options, error);
    if (!comparison && !summary)
        return EXIT_BAD_INPUT;
    g_autofree char *text = render(&project, comparison, summary, call->json, is_html);
    if (!store_check(project.store, error))
        return EXIT_INFRASTRUCTURE;
    if (command_redirect(options.output, error))
        fputs(text, stdout);
    return EXIT_CLEAN;
}
