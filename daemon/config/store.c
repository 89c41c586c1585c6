/* Where a config's state and store lie, and whether the store is safe there. */
#include "daemon/config/sections.h"

#include "daemon/config/claim.h"
#include "daemon/config/neighbours.h"
#include "schema/base/files.h"

#include <sys/vfs.h>

/* A branch keeps a folder that it has, whatever becomes of the other configs. */
static char *choose_state(const Config *config)
{
    g_autofree char *name = g_strdelimit(g_strdup(config->branch), "/", '-');
    g_autofree char *own = g_build_filename(config->directory, BRANCHES_FOLDER, name, NULL);
    g_autofree char *usual = g_build_filename(config->directory, STATE_FOLDER, NULL);
    g_autofree char *usual_store = g_build_filename(usual, STORE_FILE, NULL);
    bool is_placed = config->store && g_file_test(config->store, G_FILE_TEST_EXISTS);
    g_autofree char *rival = is_placed ? NULL : claim_find_rival(config, usual_store);
    return g_strdup(rival || g_file_test(own, G_FILE_TEST_IS_DIR) ? own : usual);
}

void place_state(Config *config)
{
    config->state = choose_state(config);
    config->workshop = choose_workshop(config);
    config->run_memory = g_build_filename(config->state, "runs", NULL);
    config->cache = g_build_filename(config->state, "cache", NULL);
    if (!config->store)
        config->store = g_build_filename(config->state, STORE_FILE, NULL);
}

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
    g_autofree char *ignored =
        g_build_filename(config->directory, STATE_FOLDER, ".gitignore", NULL);
    if (!g_file_test(ignored, G_FILE_TEST_EXISTS))
        files_write(ignored, "*\n", 2, NULL);
    neighbours_tell(config);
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
    else if (claim_store(config, error))
        return store_open(config->store, error);
    return NULL;
}
