/* `passwatch profile`: the functions of one pass on one case or on all, at one revision or between
 * two. */
#include "daemon/commands/command.h"

#include "daemon/desk/folders.h"
#include "daemon/desk/profile.h"
#include "daemon/queries/views/views.h"
#include "probes/process/supervise.h"
#include "reports/render/terminal.h"
#include "reports/render/viewers.h"
#include "reports/render/web/data.h"
#include "reports/render/web/template.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_FOLDED,
    FORMAT_CALLGRIND,
} Format;

static const char *const FORMATS[] = {"text", "html", "folded", "callgrind", NULL};

static bool choose_format(const char *given, const char *output, Format *format, GError **error)
{
    g_autofree char *file = g_ascii_strdown(output ? output : "", -1);
    const char *implied = g_str_has_suffix(file, ".html")     ? "html"
                          : g_str_has_suffix(file, ".folded") ? "folded"
                          : strstr(file, "callgrind")         ? "callgrind"
                                                              : "text";
    g_autofree char *name = g_ascii_strdown(given ? given : implied, -1);
    int index = name_index(FORMATS, name);
    *format = index;
    return index >= 0 || fail(error, ERROR_INPUT,
                              "unknown format \"%s\"; it is text, html, folded or callgrind", name);
}

static char *operand_of(const char *word)
{
    return folder_is_named(word) ? g_canonicalize_filename(word, NULL) : g_strdup(word);
}

static bool take_operands(ProfileRequest *request, char *const *operands, GError **error)
{
    bool is_range =
        operands[0] && !operands[1] && !folder_is_named(operands[0]) && strstr(operands[0], "..");
    g_auto(GStrv) ends = is_range ? g_strsplit(operands[0], "..", 2) : g_strdupv((GStrv)operands);
    request->base = ends[0] && ends[1] ? operand_of(ends[0]) : NULL;
    request->head = operand_of(request->base ? ends[1] : ends[0]);
    return folders_check(request->base, request->head, error);
}

static char *render(const Project *project, Format format, const ProfileRequest *request)
{
    const ProfileDifference *difference = request->difference;
    if (format != FORMAT_HTML)
        return (format == FORMAT_FOLDED ? viewers_folded : viewers_callgrind)(
            profile_has_base(difference) ? request->before : NULL, request->after);
    g_autoptr(json_t) data =
        json_pack("{so sb}", "profile", data_of_profile(difference, 0), "is_report", true);
    page_frame(data, project, NULL);
    return template_render("profile", data);
}

/* `ranking` may be NULL. */
static void print(const Invocation *call, const ProfileDifference *difference, json_t *ranking,
                  bool every_row)
{
    if (call->json) {
        json_t *json = profile_difference_to_json(difference);
        if (ranking)
            json_object_set(json, "ranking", ranking);
        command_print_json(json);
        return;
    }
    if (ranking)
        terminal_ranking(stdout, ranking, every_row);
    terminal_profile(stdout, difference, true);
}

ExitStatus command_profile(Invocation *call, GError **error)
{
    g_auto(ProfileRequest) request = {0};
    g_autofree char *format_name = NULL;
    g_autofree char *output = NULL;
    gboolean every_row = FALSE;
    const GOptionEntry options[] = {
        {"pipeline", 'p', 0, G_OPTION_ARG_STRING, (gpointer)&request.pipeline,
         "The case's pipeline", "NAME"},
        OPTION_TEXT("model", &request.model, "This model, not the sum of all", "PATH"),
        OPTION_TEXT("pass", &request.pass, "This pass, not the whole compile", "NAME"),
        OPTION_TEXT("metric", &request.metric, "A time or memory, not instructions", "NAME"),
        {"run", 0, 0, G_OPTION_ARG_NONE, &request.of_produced, "Profile the produced code instead",
         NULL},
        {"finding", 0, 0, G_OPTION_ARG_INT64, &request.finding,
         "Take the case, pass and revisions from a finding", "ID"},
        OPTION_TEXT("format", &format_name, "text, html, folded or callgrind", "FORMAT"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output,
         "Write to FILE, whose name may tell the format", "FILE"},
        OPTION_ALL(&every_row),
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    Format format;
    if (!command_open(call, options, &project, error) ||
        !choose_format(format_name, output, &format, error) ||
        !take_operands(&request, call->operands, error))
        return EXIT_BAD_INPUT;
    request.config = project.config;
    if (!profile_request_answer(&request, project.store, error) || !command_redirect(output, error))
        return EXIT_INFRASTRUCTURE;
    g_autofree char *text = format && !call->json ? render(&project, format, &request) : NULL;
    if (text)
        fputs(text, stdout);
    else
        print(call, request.difference, request.ranking, every_row);
    return EXIT_CLEAN;
}
