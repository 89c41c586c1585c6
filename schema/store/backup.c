#include "schema/store/backup.h"

#include "schema/base/error.h"
#include "schema/store/query.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static bool is_in_use(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    return g_file_test(log, G_FILE_TEST_EXISTS) || g_str_has_suffix(path, ".db-wal") ||
           g_str_has_suffix(path, ".db-shm");
}

/* In one step, since a copy in several starts over whenever the store is written to. */
static int copy_pages(Store *store, const char *path)
{
    sqlite3 *copy = NULL;
    int code = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    sqlite3_backup *backup =
        code == SQLITE_OK ? sqlite3_backup_init(copy, "main", query_database(store), "main") : NULL;
    code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
    sqlite3_close(copy);
    return code;
}

bool store_back_up(Store *store, const char *path, gint64 *bytes, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INPUT, "%s is no plain file; name the file to write", path);
    if (is_in_use(path))
        return fail(error, ERROR_INPUT, "%s belongs to a database that is in use", path);
    /* Absolute, or SQLite might take a name that starts with "file:" for a URI. */
    g_autofree char *folder = g_path_is_absolute(path) ? g_strdup("") : g_get_current_dir();
    g_autofree char *name = g_strconcat(folder, *folder ? "/" : "", path, ".partial-XXXXXX", NULL);
    int file = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0666);
    if (file < 0)
        return fail(error, errno == ENOSPC ? ERROR_INFRASTRUCTURE : ERROR_INPUT,
                    "cannot write %s: %s", path, g_strerror(errno));
    int code = copy_pages(store, name);
    *bytes = lseek(file, 0, SEEK_END);
    bool is_whole = code == SQLITE_DONE && fsync(file) == 0 && g_rename(name, path) == 0;
    const char *cause = code == SQLITE_DONE ? g_strerror(errno) : sqlite3_errstr(code);
    close(file);
    if (!is_whole)
        g_remove(name);
    return is_whole || fail(error, ERROR_INFRASTRUCTURE, "cannot write %s: %s", path, cause);
}
