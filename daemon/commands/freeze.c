/* `passwatch freeze`: a corpus from a project's build that no longer needs the project. */
#include "daemon/commands/command.h"

#include "daemon/cases/frozen.h"
#include "probes/process/supervise.h"
#include "reports/render/words.h"

ExitStatus command_freeze(Invocation *call, GError **error)
{
    g_auto(GStrv) tools = NULL;
    const GOptionEntry options[] = {{"tool", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&tools,
                                     "Keep the headers that this compiler reads; may be repeated",
                                     "PROGRAM"},
                                    G_OPTION_ENTRY_NULL};
    supervise_start(false);
    if (!command_parse(call, options, error))
        return EXIT_BAD_INPUT;
    const char *folder = call->operands[1];
    guint count = frozen_make(call->operands[0], folder, tools, error);
    g_autofree char *models = words_count(count, "model");
    if (count > 0 && call->json)
        command_print_json(json_pack("{so si}", "folder", json_text(folder), "models", count));
    else if (count > 0)
        printf("Wrote %s to %s. Name that folder in `models` or `corpus`.\n", models, folder);
    return EXIT_CLEAN;
}
