#include "daemon/git/branches.h"

#define AFTER_HASH "\trefs/heads/"

bool branches_list(Branches *branches, const Config *config, GError **error)
{
    *branches = (Branches){repository_new(config, error),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autofree char *listing =
        branches->repository
            ? repository_git(branches->repository, config->directory, error, "ls-remote", "--heads",
                             "--", branches->repository->address, NULL)
            : NULL;
    for (char *rest = listing; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *middle = strstr(line, AFTER_HASH);
        if (middle)
            g_hash_table_insert(branches->tips, g_strdup(middle + strlen(AFTER_HASH)),
                                g_strndup(line, middle - line));
    }
    return listing;
}

void branches_clear(Branches *branches)
{
    g_clear_pointer(&branches->repository, repository_free);
    g_clear_pointer(&branches->tips, g_hash_table_unref);
}

static gboolean is_among(gpointer branch G_GNUC_UNUSED, gpointer tip, gpointer hashes)
{
    return strstr(hashes, tip) != NULL;
}

/* Below a tip, only history that is at hand can tell. Otherwise the branch has moved on, and its
 * pull request is about to get a newer head. */
bool branches_hold(const Branches *branches, const char *hash)
{
    if (g_hash_table_find(branches->tips, is_among, (gpointer)hash))
        return true;
    const Repository *repository = branches->repository;
    g_autofree char *holders =
        repository_git(repository, repository_nearest(repository), NULL, "for-each-ref",
                       "--format=%(objectname)", "--contains", hash, "refs/heads", NULL);
    return holders && g_hash_table_find(branches->tips, is_among, holders);
}
