#include "daemon/build/site.h"

#include "schema/base/each.h"
#include "schema/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

char *site_path(const Config *config)
{
    return g_build_filename(config->workshop, "build", NULL);
}

char *site_tree(const Config *config, const char *name)
{
    return g_build_filename(config->workshop, "trees", name, NULL);
}

static char *read_occupant(const Config *config)
{
    g_autofree char *marker = site_tree(config, "occupant");
    return g_file_read_link(marker, NULL);
}

char *site_locate(const Config *config, const char *name)
{
    g_autofree char *occupant = read_occupant(config);
    g_autofree char *site = site_path(config);
    if (g_strcmp0(occupant, name) == 0 && g_file_test(site, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&site);
    return site_tree(config, name);
}

void site_discard(const Config *config, const char *path)
{
    g_autofree char *trash = site_tree(config, "trash");
    files_remove_tree(trash);
    g_rename(path, trash);
    files_remove_tree(trash);
}

/* The marker changes only while the site is empty, so a kill at any point leaves it true. */
bool site_occupy(const Config *config, const char *name, VacateSite *vacate, GError **error)
{
    g_autofree char *site = site_path(config);
    g_autofree char *present = site_locate(config, name);
    if (g_str_equal(present, site))
        return true;
    g_autofree char *trees = site_tree(config, NULL);
    g_autofree char *occupant = read_occupant(config);
    g_autofree char *home = occupant ? site_tree(config, occupant) : NULL;
    if (!vacate(config, error) || !files_make_folder(trees, error))
        return false;
    if (!home || g_rename(site, home) != 0)
        site_discard(config, site);

    g_autofree char *marker = site_tree(config, "occupant");
    g_remove(marker);
    if (symlink(name, marker) != 0 || (g_rename(present, site) != 0 && errno != ENOENT))
        return files_fail(error, "move a tree to", site);
    utimensat(AT_FDCWD, site, NULL, 0);
    return true;
}

static gint64 last_used(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? files_nanoseconds(status.st_mtim) : 0;
}

static int newest_first(gconstpointer left, gconstpointer right)
{
    gint64 a = last_used(*(char *const *)left);
    gint64 b = last_used(*(char *const *)right);
    return (a < b) - (a > b);
}

static bool starts_with_hash(const char *name)
{
    return strspn(name, "0123456789abcdef") >= 40;
}

GStrv site_revision_trees(const Config *config)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *occupant = read_occupant(config);
    if (occupant && starts_with_hash(occupant))
        g_strv_builder_add(names, occupant);
    g_autofree char *trees = site_tree(config, NULL);
    g_autoptr(GDir) entries = g_dir_open(trees, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (starts_with_hash(name))
            g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

void site_trim(const Config *config, const char *folder, guint keep)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (starts_with_hash(name))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    if (paths->len > keep)
        g_ptr_array_sort(paths, newest_first);
    for (guint i = keep; i < paths->len; i++)
        site_discard(config, paths->pdata[i]);
}
