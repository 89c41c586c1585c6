/* `passwatch measure`: the pipelines with the tools as installed. It stores nothing. */
#include "daemon/commands/command.h"

#include "daemon/desk/installed.h"
#include "probes/process/supervise.h"
#include "reports/render/terminal.h"
#include "schema/base/each.h"

static ExitStatus status_of(const ResultDocument *document)
{
    ExitStatus status = EXIT_CLEAN;
    FOR_EACH (const CaseResult, result, document->cases) {
        if (result->status == CASE_UNMEASURED)
            status = EXIT_INFRASTRUCTURE;
        else if (!case_result_passes(result))
            return EXIT_REGRESSION;
    }
    return status;
}

ExitStatus command_measure(Invocation *call, GError **error)
{
    g_auto(GStrv) asked = NULL;
    g_autofree char *folder = NULL;
    g_autofree char *revision = NULL;
    gboolean every_row = FALSE;
    int repeats = 1;
    const GOptionEntry options[] = {
        OPTION_PIPELINES(&asked),
        OPTION_BUILD(&folder),
        OPTION_TEXT("revision", &revision, "Name this revision in the document", "NAME"),
        {"repeats", 0, 0, G_OPTION_ARG_INT, &repeats, "Measure each case N times", "N"},
        OPTION_ALL(&every_row),
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_autoptr(Config) config =
        command_parse(call, options, error) ? config_load(call->config_path, error) : NULL;
    if (!config || (repeats < 1 && !fail(error, ERROR_INPUT, "--repeats takes 1 or more")))
        return EXIT_BAD_INPUT;
    g_autoptr(ResultDocument) document =
        installed_measure(config, asked, folder, revision, repeats, error);
    if (!document)
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(result_document_to_json(document));
    else
        terminal_document(stdout, document, every_row);
    return status_of(document);
}
