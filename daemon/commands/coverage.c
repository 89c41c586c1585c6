/* `passwatch coverage`: what each pipeline's models leave untried. */
#include "daemon/commands/command.h"

#include "daemon/desk/coverage.h"
#include "probes/process/supervise.h"
#include "reports/render/coverage.h"

static void options_clear(CoverageOptions *options)
{
    g_strfreev(options->pipelines);
    g_free(options->folder);
    g_free(options->under);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CoverageOptions, options_clear)

ExitStatus command_coverage(Invocation *call, GError **error)
{
    g_auto(CoverageOptions) options = {0};
    gboolean every_name = FALSE;
    const GOptionEntry entries[] = {
        OPTION_PIPELINES(&options.pipelines),
        OPTION_BUILD(&options.folder),
        {"functions", 0, 0, G_OPTION_ARG_NONE, &options.wants_functions,
         "Also the compiler's functions that no model runs, and the models that add nothing", NULL},
        OPTION_PATH("under", &options.under, "Only the functions in this source file or folder",
                    "PATH"),
        {"all", 0, 0, G_OPTION_ARG_NONE, &every_name,
         "Name every function, and also what is covered", NULL},
        G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    if (!command_open(call, entries, &project, error) ||
        !config_has_pipelines(project.config, options.pipelines, error) ||
        (options.folder && call->operands[0] &&
         !fail(error, ERROR_INPUT, "give REV or --build, not both")))
        return EXIT_BAD_INPUT;
    g_autoptr(json_t) list = json_array();
    coverage_take_all(&project, &options, call->operands[0], list, error);
    if (!call->json)
        coverage_print(stdout, list, every_name);
    else if (json_array_size(list) > 0)
        command_print_json(json_incref(list));
    return EXIT_CLEAN;
}
