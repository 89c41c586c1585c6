/* `passwatch repro`: a folder that shows a finding with neither passwatch nor the repository. */
#include "daemon/commands/command.h"

#include "daemon/repro/repro.h"
#include "probes/process/supervise.h"

ExitStatus command_repro(Invocation *call, GError **error)
{
    gboolean is_whole = FALSE;
    const GOptionEntry options[] = {{"whole", 0, 0, G_OPTION_ARG_NONE, &is_whole,
                                     "Take the whole model, even if there is a reduced one", NULL},
                                    G_OPTION_ENTRY_NULL};
    supervise_start(false);
    g_auto(Project) project = {0};
    gint64 id;
    if (!command_open(call, options, &project, error) || !command_id(call, &id, error))
        return EXIT_BAD_INPUT;
    g_autofree char *name = call->operands[1] ? g_strdup(call->operands[1])
                                              : g_strdup_printf("repro-%" G_GINT64_FORMAT, id);
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    if (!repro_write(project.config, project.store, id, folder, is_whole, error))
        return EXIT_BAD_INPUT;
    if (call->json)
        command_print_json(json_pack("{so}", "folder", json_text(folder)));
    else
        printf("Wrote %s. To see the difference: %s/repro.sh\nA bug report is in %s/report.md\n",
               name, name, name);
    return EXIT_CLEAN;
}
