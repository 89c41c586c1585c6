#include "schema/base/files.h"

#include "schema/base/each.h"
#include "schema/base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>

enum {
    /* A failed tool deletes its partial output, so a full disk may show a little room again. */
    LEAST_FREE_BYTES = 1 << 20,
};

bool files_fail(GError **error, const char *action, const char *path)
{
    return fail(error, ERROR_INFRASTRUCTURE, "cannot %s %s: %s", action, path, g_strerror(errno));
}

bool files_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || files_fail(error, "create", path);
}

const char *files_within(const char *path, const char *folder)
{
    if (!folder || !g_str_has_prefix(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

void files_widen(char *folder, const char *path)
{
    while (!files_within(path, folder))
        *strrchr(folder, '/') = '\0';
}

char *files_route(const char *start, const char *top, const char *end)
{
    GString *route = g_string_new(".");
    for (const char *at = start + strlen(top); *at; at++)
        if (*at == '/' && at[1])
            g_string_append(route, "/..");
    if (*files_within(end, top))
        g_string_append(route, end + strlen(top));
    return g_string_free(g_string_erase(route, 0, route->len > 1 ? 2 : 0), FALSE);
}

const char *files_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

static bool map_descriptor(int descriptor, GMappedFile **file, GError **error)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail(error, ERROR_INPUT, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_INPUT, "not a regular file");
    *file = g_mapped_file_new_from_fd(descriptor, FALSE, error);
    return *file;
}

GBytes *files_map(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autoptr(GMappedFile) file = NULL;
    bool is_mapped = map_descriptor(descriptor, &file, error);
    if (descriptor >= 0)
        close(descriptor);
    return is_mapped ? g_mapped_file_get_bytes(file) : NULL;
}

GBytes *files_read(const char *path, GError **error)
{
    GBytes *bytes = files_map(path, error);
    if (!bytes)
        g_prefix_error(error, "%s: ", path);
    return bytes;
}

bool files_write(const char *path, const void *bytes, gsize size, GError **error)
{
    /* GLib 2.74 leaves the end of a longer file in place. */
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666,
                                    error) &&
           (truncate(path, (off_t)size) == 0 || files_fail(error, "write", path));
}

bool files_replace(const char *path, GBytes *bytes, GError **error)
{
    gsize size = g_bytes_get_size(bytes);
    g_autoptr(GError) problem = NULL;
    return g_file_set_contents(path, size ? g_bytes_get_data(bytes, NULL) : "", (gssize)size,
                               &problem) ||
           fail(error, ERROR_INPUT, "cannot write %s: %s", path, problem->message);
}

bool files_make_private(const char *path, GError **error)
{
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return files_fail(error, "create", path);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return fail(error, ERROR_INFRASTRUCTURE, "%s belongs to someone else; set TMPDIR", path);
    return true;
}

static bool is_fit_for_scratch(const char *path, GError **error)
{
    struct statvfs disk;
    if (strpbrk(path, " :"))
        return fail(error, ERROR_INFRASTRUCTURE,
                    "LD_PRELOAD cannot hold %s; set TMPDIR to a path without spaces or colons",
                    path);
    return files_make_private(path, error) &&
           (statvfs(path, &disk) != 0 || !(disk.f_flag & ST_NOEXEC) ||
            fail(error, ERROR_INFRASTRUCTURE,
                 "%s is on a disk that is mounted noexec; set TMPDIR to a folder in which "
                 "programs may run",
                 path));
}

char *files_scratch_root(GError **error)
{
    const char *temporary = g_getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    g_autofree char *own = g_strdup_printf("/passwatch-%u/", geteuid());
    g_autofree char *path = strstr(temporary, own)
                                ? g_strdup(temporary)
                                : g_strdup_printf("%s/passwatch-%u", temporary, geteuid());
    return is_fit_for_scratch(path, error) ? g_steal_pointer(&path) : NULL;
}

char *files_new_scratch(const char *name, GError **error)
{
    g_autofree char *root = files_scratch_root(error);
    if (!root)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_autofree char *path = g_strdup_printf("%s/%.12s", root, digest);
    return files_remove_surely(path, error) && files_make_folder(path, error)
               ? g_steal_pointer(&path)
               : NULL;
}

/* Builds leave folders that even their owner may not write to. */
static void remove_entry(int parent, const char *name)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return;
    (void)!fchmodat(parent, name, S_IRWXU, 0);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = folder < 0 ? NULL : fdopendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            remove_entry(folder, entry->d_name);
    closedir(entries);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void files_remove_tree(const char *path)
{
    remove_entry(AT_FDCWD, path);
}

bool files_remove_surely(const char *path, GError **error)
{
    files_remove_tree(path);
    struct stat status;
    return lstat(path, &status) != 0 ||
           fail(error, ERROR_INFRASTRUCTURE, "cannot remove all of %s", path);
}

static int by_name(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_path(GChecksum *checksum, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (file)
            g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                              (gssize)g_mapped_file_get_length(file));
        return file;
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return false;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(entries, g_strdup(name));
    g_ptr_array_sort(entries, by_name);
    FOR_EACH (const char, name, entries) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        g_autofree char *target = g_file_read_link(entry, NULL);
        g_checksum_update(checksum, (const guchar *)name, (gssize)strlen(name) + 1);
        if (!target && access(entry, X_OK) == 0)
            g_checksum_update(checksum, (const guchar *)"/", 1);
        if (target)
            g_checksum_update(checksum, (const guchar *)target, -1);
        else if (!add_path(checksum, entry, error))
            return false;
    }
    return true;
}

char *files_digest(const char *path, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    return add_path(checksum, path, error) ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}

bool files_disk_is_full(const char *folder, const char *output)
{
    struct statvfs disk;
    return strstr(output, "No space left on device") || strstr(output, "Disk quota exceeded") ||
           (statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
            disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES);
}
