#include "daemon/git/sweep.h"

#include "schema/base/files.h"

#include <dirent.h>
#include <sys/stat.h>

typedef struct {
    GHashTable *lines;  /* of the listing, by path */
    gsize start;        /* of that path in a whole one */
    mode_t usual_mode;  /* of a new folder */
    gint64 checked_out; /* when the index was written */
} Sweep;

/* Git sees no change within the second of its checkout, unless that is to a file's bytes. */
static bool belongs(const Sweep *sweep, const char *path, const struct stat *status)
{
    const char *line = g_hash_table_lookup(sweep->lines, path + sweep->start);
    if (!line)
        return false;
    if (g_str_has_prefix(line, "040"))
        return status->st_mode == sweep->usual_mode;
    return (g_str_has_prefix(line, "100") ? S_ISREG(status->st_mode) : S_ISLNK(status->st_mode)) &&
           files_nanoseconds(status->st_ctim) <= sweep->checked_out;
}

static bool sweep_folder(const Sweep *sweep, const char *folder, GError **error)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return files_fail(error, "read", folder);
    bool is_done = true;
    for (const struct dirent *entry; is_done && (entry = readdir(entries));) {
        g_autofree char *path = g_strconcat(folder, "/", entry->d_name, NULL);
        if (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..") ||
            g_str_equal(path + sweep->start, ".git"))
            continue;
        struct stat status;
        if (lstat(path, &status) != 0 || !belongs(sweep, path, &status))
            is_done = files_remove_surely(path, error);
        else if (S_ISDIR(status.st_mode))
            is_done = sweep_folder(sweep, path, error);
    }
    closedir(entries);
    return is_done;
}

bool sweep_checkout(const char *folder, char *listing, GError **error)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    /* A name that git has to quote matches nothing, so its file is written anew. */
    for (char *line; (line = strsep(&listing, "\n"));)
        if (strchr(line, '\t') && !strstr(line, "\t\""))
            g_hash_table_insert(lines, strchr(line, '\t') + 1, line);
    g_autofree char *git = g_build_filename(folder, ".git", NULL);
    struct stat fresh;
    if (stat(git, &fresh) != 0)
        return files_fail(error, "find", git);
    g_autofree char *index = g_build_filename(git, "index", NULL);
    struct stat kept = {0};
    stat(index, &kept);
    Sweep sweep = {lines, strlen(folder) + 1, fresh.st_mode, files_nanoseconds(kept.st_mtim)};
    return sweep_folder(&sweep, folder, error);
}
