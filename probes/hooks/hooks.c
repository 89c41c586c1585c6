#include "probes/hooks/hooks.h"

#include "probes/hooks/memo.h"
#include "probes/hooks/native.h"
#include "probes/hooks/patterns.h"
#include "probes/hooks/python.h"
#include "probes/hooks/search.h"
#include "probes/symbols/names.h"

#include <sys/stat.h>

enum {
    WORTH_A_MEMO = 1000 /* microseconds */
};

struct Hooks {
    Sites sites;
    Classes *classes;   /* NULL when no rule needs them */
    GHashTable *ranges; /* path to SiteRange */
    bool has_unknown_python;
    char *memos;         /* a folder, or NULL */
    GChecksum *searched; /* of all that the sites follow from */
    GPtrArray *unread;   /* paths whose sites came from a memo, and which `classes` lacks */
    /* To this run's exchange: */
    guint sites_sent;
    gsize text_sent;
};

Hooks *hooks_new(const GPtrArray *rules, bool can_watch, bool has_plugin)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    return NULL;
#endif
    Hooks *hooks = g_new0(Hooks, 1);
    sites_open(&hooks->sites, rules, can_watch, has_plugin);
    hooks->ranges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    hooks->searched = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hooks->searched, (const guchar[]){can_watch, has_plugin}, 2);
    hooks->unread = g_ptr_array_new();
    for (guint i = 0; i < rules->len && !hooks->classes; i++)
        if (hook_rule_overrides_natively(rules->pdata[i]))
            hooks->classes = classes_new();
    return hooks;
}

void hooks_free(Hooks *hooks)
{
    sites_close(&hooks->sites);
    g_clear_pointer(&hooks->classes, classes_free);
    g_hash_table_unref(hooks->ranges);
    g_free(hooks->memos);
    g_checksum_free(hooks->searched);
    g_ptr_array_unref(hooks->unread);
    g_free(hooks);
}

void hooks_share(Hooks *hooks, const char *folder, const char *terms)
{
    hooks->memos = g_strdup(folder);
    g_checksum_update(hooks->searched, (const guchar *)terms, -1);
}

/* The classes whose objects may reach a hooked override. */
static void add_class_names(Hooks *hooks, const char *method)
{
    Sites *sites = &hooks->sites;
    g_autofree char *base = name_scope(method);
    GHashTableIter classes;
    g_hash_table_iter_init(&classes, classes_mangled(hooks->classes));
    for (gpointer name, mangled; g_hash_table_iter_next(&classes, &name, &mangled);) {
        if (g_hash_table_contains(sites->text_offsets, mangled) ||
            !classes_derive(hooks->classes, name, base))
            continue;
        ClassName names = {.mangled = sites_text(sites, mangled), .name = sites_text(sites, name)};
        g_array_append_val(sites->class_names, names);
    }
}

static bool is_wanted(const Hooks *hooks, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return *path == '/' && native_may_have_sites(&hooks->sites, name) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void read_classes(Hooks *hooks, const GPtrArray *opened)
{
    for (guint i = 0; i < hooks->unread->len; i++) {
        g_autoptr(Symbols) symbols = symbols_open(hooks->unread->pdata[i], NULL);
        if (symbols)
            classes_read(hooks->classes, symbols);
    }
    g_ptr_array_set_size(hooks->unread, 0);
    for (guint i = 0; i < opened->len; i++)
        if (opened->pdata[i])
            classes_read(hooks->classes, opened->pdata[i]);
}

/* A class's base may be in any of the files, so all are read before one is searched. */
static void search_files(Hooks *hooks, const GPtrArray *paths, GArray *ranges)
{
    Sites *sites = &hooks->sites;
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(opened, symbols_open(paths->pdata[i], NULL));
    if (hooks->classes)
        read_classes(hooks, opened);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(Symbols) symbols = opened->pdata[i];
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        guint first = sites->all->len;
        if (symbols)
            native_add_sites(sites, name, symbols, hooks->classes);
        g_array_append_vals(ranges, &(SiteRange){first, sites->all->len - first}, 1);
    }
    for (guint i = 0; i < sites->rules->len; i++)
        if (hook_rule_overrides_natively(sites->rules->pdata[i]))
            add_class_names(hooks, ((const HookRule *)sites->rules->pdata[i])->overrides);
}

static void note_search(Hooks *hooks, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    gint64 stamp[] = {(gint64)status.st_dev, (gint64)status.st_ino, status.st_size,
                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    const char *name = *path == '/' ? strrchr(path, '/') : path;
    g_checksum_update(hooks->searched, (const guchar *)name, (gssize)strlen(name) + 1);
    g_checksum_update(hooks->searched, (const guchar *)stamp, sizeof stamp);
}

static void add_files(Hooks *hooks, GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        note_search(hooks, paths->pdata[i]);
    g_checksum_update(hooks->searched, (const guchar *)"", 1);
    g_autoptr(GChecksum) so_far = g_checksum_copy(hooks->searched);
    g_autofree char *memo =
        hooks->memos ? g_build_filename(hooks->memos, g_checksum_get_string(so_far), NULL) : NULL;
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(SiteRange));
    gint64 start = g_get_monotonic_time();
    if (memo && memo_read(memo, &hooks->sites, ranges)) {
        g_ptr_array_extend(hooks->unread, paths, NULL, NULL);
    } else {
        search_files(hooks, paths, ranges);
        if (memo && g_get_monotonic_time() - start > WORTH_A_MEMO)
            memo_write(memo, &hooks->sites, ranges);
    }
    for (guint i = 0; i < ranges->len; i++)
        *(SiteRange *)g_hash_table_lookup(hooks->ranges, paths->pdata[i]) =
            g_array_index(ranges, SiteRange, i);
}

static void add_new_files(Hooks *hooks, const GPtrArray *paths)
{
    Sites *sites = &hooks->sites;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        if (g_hash_table_contains(hooks->ranges, paths->pdata[i]))
            continue;
        char *path = g_strdup(paths->pdata[i]);
        SiteRange *range = g_new0(SiteRange, 1);
        g_hash_table_insert(hooks->ranges, path, range);
        if (python_is_question(path)) {
            note_search(hooks, path);
            range->first = sites->all->len;
            python_add_sites(sites, path);
            range->count = sites->all->len - range->first;
        }
        if (is_wanted(hooks, path))
            g_ptr_array_add(wanted, path);
    }
    if (wanted->len > 0)
        add_files(hooks, wanted);
}

/* A counter's own program is started with the compiler's environment, and so asks too. */
static bool is_counter(const char *program)
{
    return g_pattern_match_simple("*/libexec/passwatch-*", program) ||
           g_pattern_match_simple("*/valgrind.bin", program) ||
           g_pattern_match_simple("*/bin/valgrind", program);
}

static void send_sites(Hooks *hooks, Exchange *exchange)
{
    const Sites *sites = &hooks->sites;
    memcpy(exchange->texts + hooks->text_sent, sites->texts->str + hooks->text_sent,
           sites->texts->len - hooks->text_sent);
    hooks->text_sent = sites->texts->len;
    for (guint i = 0; i < sites->class_names->len; i++)
        exchange->classes[i] = g_array_index(sites->class_names, ClassName, i);
    exchange->class_count = sites->class_names->len;
    for (guint i = 0; hooks->sites_sent < sites->all->len && i < sites->stretches->len; i++)
        exchange->stretches[i] = g_array_index(sites->stretches, Stretch, i);
    for (; hooks->sites_sent < sites->all->len; hooks->sites_sent++)
        exchange->sites[hooks->sites_sent] = g_array_index(sites->all, Site, hooks->sites_sent);
}

void hooks_start_run(const Hooks *hooks, Exchange *exchange)
{
    exchange->wants_python = python_is_wanted(hooks->sites.rules);
}

void hooks_answer(Hooks *hooks, const GPtrArray *paths, Exchange *exchange)
{
    memset(exchange->ranges, 0, paths->len * sizeof(SiteRange));
    if (paths->len == 0 || is_counter(paths->pdata[0]))
        return;
    add_new_files(hooks, paths);
    if (hooks_are_too_many(hooks))
        return;
    send_sites(hooks, exchange);
    for (guint i = 0; i < paths->len; i++)
        exchange->ranges[i] = *(SiteRange *)g_hash_table_lookup(hooks->ranges, paths->pdata[i]);
}

void hooks_finish_run(Hooks *hooks, const Exchange *exchange)
{
    for (guint i = 0; i < hooks->sites_sent; i++) {
        guint rule = g_array_index(hooks->sites.site_rules, guint, i);
        if (rule != NO_RULE && exchange->sites[i].was_reached)
            hooks->sites.reports[rule].is_reached = true;
    }
    hooks->has_unknown_python |= exchange->has_unknown_python;
    hooks->sites_sent = 0;
    hooks->text_sent = 0;
}

const RuleReport *hooks_report(const Hooks *hooks, guint rule)
{
    return &hooks->sites.reports[rule];
}

bool hooks_were_asked(const Hooks *hooks)
{
    return g_hash_table_size(hooks->ranges) > 0;
}

bool hooks_met_unknown_python(const Hooks *hooks)
{
    return hooks->has_unknown_python;
}

bool hooks_are_too_many(const Hooks *hooks)
{
    return sites_are_too_many(&hooks->sites);
}

GPtrArray *hooks_function_names(const Hooks *hooks)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter paths;
    g_hash_table_iter_init(&paths, hooks->ranges);
    for (gpointer path; g_hash_table_iter_next(&paths, &path, NULL);) {
        if (python_is_question(path) && !strstr(path, "." PYTHON_FILE_MARK))
            g_ptr_array_add(names, python_name_in(path));
        g_autofree char *file = g_path_get_basename(path);
        g_autoptr(Symbols) symbols =
            native_is_runtime(file) || !is_wanted(hooks, path) ? NULL : symbols_open(path, NULL);
        const GArray *functions = symbols ? symbols_named(symbols) : NULL;
        for (guint i = 0; functions && i < functions->len; i++)
            g_ptr_array_add(names, name_of_function(g_array_index(functions, Symbol, i).name));
    }
    return names;
}
