/* `passwatch backup`. */
#include "daemon/commands/command.h"

#include "schema/store/backup.h"

ExitStatus command_backup(Invocation *call, GError **error)
{
    gboolean replaces = FALSE;
    const GOptionEntry options[] = {
        {"force", 'f', 0, G_OPTION_ARG_NONE, &replaces, "Replace FILE if it exists", NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error))
        return EXIT_BAD_INPUT;
    const char *path = call->operands[0];
    if (!replaces && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s exists; --force replaces it", path);
        return EXIT_BAD_INPUT;
    }
    gint64 bytes;
    if (!store_back_up(project.store, path, &bytes, error))
        return EXIT_INFRASTRUCTURE;
    g_autofree char *size = g_format_size(bytes);
    if (call->json)
        command_print_json(
            json_pack("{so sI}", "file", json_text(path), "bytes", (json_int_t)bytes));
    else
        printf("The store is copied to %s (%s).\n", path, size);
    return EXIT_CLEAN;
}
