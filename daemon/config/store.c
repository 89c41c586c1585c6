/* Where a config's store lies, and whether it is safe there. */
#include "daemon/config/config.h"

#include "schema/files.h"

#include <sys/vfs.h>

/* SQLite's write-ahead log needs memory that all its users share, which hosts cannot. */
static const char *network_file_system(const char *folder)
{
    static const struct {
        guint32 magic;
        const char *name;
    } KINDS[] = {{0x6969, "NFS"},        {0xFF534D42, "SMB"},  {0xFE534D42, "SMB"},
                 {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}, {0x00C36400, "CephFS"},
                 {0x19830326, "BeeGFS"}, {0x5346414F, "AFS"},  {0xAAD7AAEA, "PanFS"}};
    struct statfs disk;
    if (statfs(folder, &disk) != 0)
        return NULL;
    for (guint i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if ((guint32)disk.f_type == KINDS[i].magic)
            return KINDS[i].name;
    return NULL;
}

Store *config_open_store(const Config *config, GError **error)
{
    g_autofree char *real = realpath(config->store, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : config->store);
    g_autofree char *usual = g_build_filename(config->state, STORE_FILE, NULL);
    if (!files_make_folder(config->state, error) || !files_make_folder(folder, error))
        return NULL;
    g_autofree char *ignored = g_build_filename(config->state, ".gitignore", NULL);
    if (!g_file_test(ignored, G_FILE_TEST_EXISTS))
        files_write(ignored, "*\n", 2, NULL);
    const char *network = network_file_system(folder);
    if (network)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "%s is on %s, where SQLite can lose data; name a file on a local disk with "
                    "`store` in %s",
                    config->store, network, config->path);
    else if (!real && !g_str_equal(usual, config->store) && g_file_test(usual, G_FILE_TEST_EXISTS))
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "the results so far are in %s; move it, and any -wal file beside it, to %s",
                    usual, config->store);
    else
        return store_open(config->store, error);
    return NULL;
}
