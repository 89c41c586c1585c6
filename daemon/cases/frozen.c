#include "daemon/cases/frozen.h"

#include "daemon/config/compilations.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/base/json.h"

/* What comes with the machine or with a compiler, and is found there again. */
#define INSTALLED                                                                                  \
    "^/usr/(local/)?(include|lib\\w*|share|\\w+-linux-\\w+)(/|$)|^/nix/store/|"                    \
    "/lib\\w*/(gcc|gcc-cross|clang/[\\d.]+)/|/include/([^/]+/)?c\\+\\+/|/sysroot/usr/"

typedef struct {
    GRegex *installed;
    GHashTable *paths; /* of files, spelt as the compiler did */
    char *root;        /* of all that is copied */
    const char *copy;
    GStrv tools; /* NULL for each entry's own */
    GMutex lock; /* headers are listed on all cores */
    GError *failure;
} Freezer;

static void widen_root(Freezer *freezer, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    files_widen(freezer->root, plain);
}

/* The root also holds each folder that the path climbs to, so that it works in the copy. */
static void add_path(Freezer *freezer, const char *folder, const char *spelt)
{
    char *path = g_build_filename(g_path_is_absolute(spelt) ? "/" : folder, spelt, NULL);
    for (const char *up = path; (up = strstr(up, "/../")); up++) {
        g_autofree char *way = g_strndup(path, up + strlen("/..") - path);
        widen_root(freezer, way);
    }
    widen_root(freezer, path);
    g_hash_table_add(freezer->paths, path);
}

static bool is_installed(const Freezer *freezer, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    return g_path_is_absolute(path) && g_regex_match(freezer->installed, plain, 0, NULL);
}

/* The compiler answers with a rule for make. */
static char *list_headers(const Compilation *entry, const char *tool, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *program = strchr(tool, '/') && tool != entry->compiler
                                   ? g_canonicalize_filename(tool, NULL)
                                   : g_strdup(tool);
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)entry->flags);
    g_strv_builder_add_many(words, "-M", "-MT", "rule", entry->file, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    Process lister = {.argv = (const char *const *)argv, .directory = entry->folder};
    g_autoptr(GError) problem = NULL;
    char *rule = process_output(&lister, &problem);
    if (!rule)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "cannot list the headers of %s: %s",
                    entry->file, problem->message);
    return rule;
}

static void add_headers(Freezer *freezer, const char *folder, const char *rule)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = rule + strcspn(rule, " "); *at; at++) {
        bool is_escaped =
            (*at == '\\' && at[1] && strchr(" #", at[1])) || g_str_has_prefix(at, "$$");
        at += is_escaped;
        if (is_escaped || !(strchr(" \n", *at) || g_str_has_prefix(at, "\\\n"))) {
            g_string_append_c(name, *at);
            continue;
        }
        if (name->len > 0 && !is_installed(freezer, name->str))
            add_path(freezer, folder, name->str);
        g_string_truncate(name, 0);
    }
}

static void scan_entry(gpointer task, gpointer shared)
{
    const Compilation *entry = task;
    Freezer *freezer = shared;
    char *own[] = {entry->compiler, NULL};
    for (char **tool = freezer->tools ? freezer->tools : own;
         *tool && !g_atomic_pointer_get(&freezer->failure); tool++) {
        g_autoptr(GError) problem = NULL;
        g_autofree char *rule = list_headers(entry, *tool, &problem);
        g_mutex_lock(&freezer->lock);
        if (rule)
            add_headers(freezer, entry->folder, rule);
        else if (!freezer->failure)
            g_atomic_pointer_set(&freezer->failure, g_steal_pointer(&problem));
        g_mutex_unlock(&freezer->lock);
    }
}

/* Makes every folder on the way to `path` in the copy, and gives where it ends. */
static char *make_way(const Freezer *freezer, const char *path, GError **error)
{
    g_autofree char *place = NULL;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *way = g_strndup(path, slash + 1 - path);
        g_autofree char *plain = g_canonicalize_filename(way, NULL);
        const char *inside = files_within(plain, freezer->root);
        if (!inside)
            continue;
        g_free(place);
        place = g_build_filename(freezer->copy, inside, NULL);
        if (!files_make_folder(place, error))
            return NULL;
    }
    return g_build_filename(place, strrchr(path, '/'), NULL);
}

static bool copy_file(const Freezer *freezer, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = files_read(path, error);
    g_autofree char *copy = bytes ? make_way(freezer, path, error) : NULL;
    return copy && files_write(copy, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* The way from `folder` to `path`, if that is in the copy; or NULL. */
static char *relate(const Freezer *freezer, const char *folder, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    return files_within(plain, freezer->root) ? files_route(folder, freezer->root, plain) : NULL;
}

/* A macro's value is the program's own text, and stays. */
static json_t *redirect(const Freezer *freezer, const char *folder, const char *flag)
{
    const char *path = strchr(flag, '/');
    int length = path ? (int)(path - flag) : 0;
    g_autofree char *option = g_strndup(flag, length);
    bool is_absolute =
        path && g_regex_match_simple("^(|-I|-i[a-z]+|-[^D][\\w-]*=)$", option, G_REGEX_RAW, 0);
    g_autofree char *way =
        is_absolute && !is_installed(freezer, path) ? relate(freezer, folder, path) : NULL;
    return way ? json_sprintf("%s%s", option, way) : json_text(flag);
}

static json_t *describe(const Freezer *freezer, const Compilation *entry)
{
    g_autofree char *directory = relate(freezer, freezer->root, entry->folder);
    g_autofree char *file = relate(freezer, entry->folder, entry->file);
    g_autofree char *compiler = g_path_get_basename(entry->compiler);
    json_t *words = json_pack("[o]", json_text(compiler));
    for (char **flag = entry->flags; *flag; flag++)
        json_array_append_new(words, redirect(freezer, entry->folder, *flag));
    json_array_append_new(words, json_string("-c"));
    json_array_append_new(words, json_text(file));
    return json_pack("{so so so}", "directory", json_text(directory), "file", json_text(file),
                     "arguments", words);
}

static bool fill(Freezer *freezer, const GPtrArray *entries, GError **error)
{
    FOR_EACH (Compilation, entry, entries) {
        if (!compilation_is_at_hand(entry, error))
            return false;
        widen_root(freezer, entry->folder);
        add_path(freezer, entry->folder, entry->file);
    }
    GThreadPool *pool =
        g_thread_pool_new(scan_entry, freezer, (int)g_get_num_processors(), FALSE, NULL);
    FOR_EACH (Compilation, entry, entries)
        g_thread_pool_push(pool, entry, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    if (freezer->failure) {
        g_propagate_error(error, freezer->failure);
        return false;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, freezer->paths);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);)
        if (!copy_file(freezer, path, error))
            return false;
    g_autoptr(json_t) database = json_array();
    FOR_EACH (const Compilation, entry, entries) {
        g_autofree char *marked = g_build_filename(entry->folder, "/", NULL);
        g_autofree char *folder = make_way(freezer, marked, error);
        if (!folder)
            return false;
        json_array_append_new(database, describe(freezer, entry));
    }
    g_autofree char *path = g_build_filename(freezer->copy, DATABASE_FILE, NULL);
    return json_dump_file(database, path, JSON_INDENT(1)) == 0 || files_fail(error, "write", path);
}

/* A build also lists its assembly, Fortran and the like. */
static bool is_c_family(const Compilation *entry)
{
    return g_regex_match_simple("(?i)\\.(c|cc|cpp|cxx|c\\+\\+|mm?)$", entry->file, G_REGEX_RAW, 0);
}

guint frozen_make(const char *database, const char *folder, GStrv tools, GError **error)
{
    g_autofree char *inside = g_build_filename(database, DATABASE_FILE, NULL);
    g_autoptr(GPtrArray) all =
        compilations_read(g_file_test(database, G_FILE_TEST_IS_DIR) ? inside : database, error);
    if (!all)
        return 0;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    FOR_EACH (Compilation, entry, all)
        if (is_c_family(entry))
            g_ptr_array_add(entries, entry);
    if (entries->len == 0)
        return fail(error, ERROR_INPUT, "%s has no source in C or C++", database);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT, "%s exists; name a new folder", folder);
    g_autoptr(GRegex) installed = g_regex_new(INSTALLED, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *root = g_strdup(((Compilation *)entries->pdata[0])->folder);
    Freezer freezer = {installed, paths, root, folder, .tools = tools};
    bool is_made = fill(&freezer, entries, error);
    if (!is_made)
        files_remove_tree(folder);
    return is_made ? entries->len : 0;
}
