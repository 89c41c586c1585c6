#include "daemon/build/confine.h"

#include "daemon/build/toolchain.h"
#include "probes/process/process.h"
#include "schema/base/files.h"

#include <glib/gstdio.h>

GStrv confine_command(const Config *config, const char *const *own, const char *const *argv)
{
    return confine_build(config, own, argv, false);
}

GStrv confine_build(const Config *config, const char *const *own, const char *const *argv,
                    bool lists_denials)
{
    const Sandbox *sandbox = config_sandbox(config);
    if (!sandbox)
        return g_strdupv((GStrv)argv);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)own);
    if (sandbox->writable)
        g_strv_builder_addv(words, (const char **)sandbox->writable);
    g_auto(GStrv) writable = g_strv_builder_end(words);
    g_autoptr(json_t) json = sandbox_to_json(
        &(Sandbox){sandbox->hidden, sandbox->readable, writable, sandbox->opens_sockets});
    json_object_set_new(json, "lists_denials", json_boolean(lists_denials));
    g_autofree char *description = json_to_text(json);
    g_autofree char *helper = toolchain_helper("passwatch-measure");
    g_strv_builder_add_many(words, helper, "confine", description, NULL);
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

static char *original_of(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_path_get_basename(folder);
    return g_strconcat(parent, "/lent-", name, NULL);
}

bool confine_lend(const char *folder, GError **error)
{
    g_autofree char *original = original_of(folder);
    const char *argv[] = {"cp", "--archive", "--reflink=auto", "--", original, folder, NULL};
    if (!files_make_folder(folder, error) ||
        (g_rename(folder, original) != 0 && !files_fail(error, "move", folder)))
        return false;
    g_autofree char *output = process_output(&(Process){.argv = argv}, error);
    return output;
}

bool confine_take_back(const char *folder, GError **error)
{
    g_autofree char *original = original_of(folder);
    return !g_file_test(original, G_FILE_TEST_EXISTS) ||
           (files_remove_surely(folder, error) &&
            (g_rename(original, folder) == 0 || files_fail(error, "move", original)));
}
