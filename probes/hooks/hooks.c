#include "probes/hooks/hooks.h"

#include "probes/hooks/prologue.h"
#include "probes/hooks/search.h"

#define LOADER "ld-linux*"
#define LOADER_FUNCTION "_dl_debug_state"
#define NO_RULE G_MAXUINT

/* The hooks themselves run on these, and no pass is in them. */
static const char *const RUNTIMES[] = {LOADER,      "passwatch-*.so", "vgpreload_*", "libc.so*",
                                       "libc-2*",   "libm.so*",       "libdl.so*",   "libpthread*",
                                       "libgcc_s*", "libunwind*",     "libstdc++*",  "libc++*",
                                       "libpapi*",  "libpfm*",        "lib?san.so*", "libubsan*"};

struct Hooks {
    const GPtrArray *rules;
    RuleReport *reports;
    Classes *classes; /* NULL when no rule needs them */
    GPtrArray *files;
    GHashTable *ranges;  /* path to SiteRange */
    GArray *sites;       /* Site */
    GArray *site_rules;  /* the index of each one's rule */
    GArray *class_names; /* ClassName */
    GString *texts;
    GHashTable *text_offsets;
    guint sites_sent; /* to this run's exchange */
};

/* The sites of one file, as they are gathered. */
typedef struct {
    Hooks *hooks;
    Symbols *symbols;
    GHashTable *taken; /* addresses */
} File;

Hooks *hooks_new(const GPtrArray *rules)
{
#ifndef __x86_64__
    return NULL;
#endif
    Hooks *hooks = g_new(Hooks, 1);
    *hooks = (Hooks){
        .rules = rules,
        .reports = g_new0(RuleReport, rules->len),
        .files = g_ptr_array_new_with_free_func(g_free),
        .ranges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .sites = g_array_new(FALSE, FALSE, sizeof(Site)),
        .site_rules = g_array_new(FALSE, FALSE, sizeof(guint)),
        .class_names = g_array_new(FALSE, FALSE, sizeof(ClassName)),
        .texts = g_string_new(NULL),
        .text_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (guint i = 0; i < rules->len && !hooks->classes; i++)
        if (((const HookRule *)rules->pdata[i])->overrides)
            hooks->classes = classes_new();
    return hooks;
}

void hooks_free(Hooks *hooks)
{
    for (guint i = 0; i < hooks->rules->len; i++)
        g_free(hooks->reports[i].obstacle);
    g_free(hooks->reports);
    g_clear_pointer(&hooks->classes, classes_free);
    g_ptr_array_unref(hooks->files);
    g_hash_table_unref(hooks->ranges);
    g_array_unref(hooks->sites);
    g_array_unref(hooks->site_rules);
    g_array_unref(hooks->class_names);
    g_string_free(hooks->texts, TRUE);
    g_hash_table_unref(hooks->text_offsets);
    g_free(hooks);
}

static guint32 add_text(Hooks *hooks, const char *text)
{
    gpointer offset;
    if (!g_hash_table_lookup_extended(hooks->text_offsets, text, NULL, &offset)) {
        offset = GSIZE_TO_POINTER(hooks->texts->len);
        g_hash_table_insert(hooks->text_offsets, g_strdup(text), offset);
        g_string_append_len(hooks->texts, text, (gssize)strlen(text) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

/* NULL when the function has its hook, from this rule or from an earlier one. */
static const char *add_site(File *file, const Found *function, Site site, guint rule)
{
    gsize available = 0;
    const guint8 *code = symbols_bytes_at(file->symbols, function->address, &available);
    if (g_hash_table_contains(file->taken, GSIZE_TO_POINTER(function->address)))
        return NULL;
    if (!code)
        return "has no code";
    const char *obstacle = prologue_move(code, function->size, available, &site.prologue);
    if (obstacle)
        return obstacle;
    site.address = function->address;
    g_hash_table_add(file->taken, GSIZE_TO_POINTER(function->address));
    g_array_append_val(file->hooks->sites, site);
    g_array_append_val(file->hooks->site_rules, rule);
    return NULL;
}

static Site site_of(Hooks *hooks, const HookRule *rule, const char *name)
{
    Site site = {.kind = rule->until ? SITE_FROM : SITE_CALL, .naming = rule->naming};
    g_autofree char *text = g_strdup(rule->row ? rule->row : name);
    if (rule->row && g_str_has_suffix(text, PARENT_PLACEHOLDER)) {
        site.naming.source = NAMED_AFTER_PARENT;
        text[strlen(text) - strlen(PARENT_PLACEHOLDER)] = '\0';
    } else if (rule->overrides && !rule->row && site.naming.source == NAMED_BY_TEXT) {
        site.naming.source = NAMED_BY_CLASS;
    }
    site.text = add_text(hooks, text);
    return site;
}

/* Sites that open no pass. False when there is none. */
static bool add_signals(File *file, const char *pattern, SiteKind kind)
{
    g_autoptr(GArray) found = search_names(file->symbols, (const char *[]){pattern, NULL});
    bool has_any = false;
    for (guint i = 0; i < found->len; i++)
        has_any |= !add_site(file, &g_array_index(found, Found, i), (Site){.kind = kind}, NO_RULE);
    return has_any;
}

static GArray *search(const File *file, const HookRule *rule, const RuleReport *report)
{
    if (rule->overrides)
        return search_overrides(file->symbols, file->hooks->classes, rule->overrides);
    g_autoptr(GArray) named = search_names(file->symbols, (const char *const *)rule->functions);
    if (named->len > 0 || !rule->mentions || (rule->functions && report->is_found))
        return g_steal_pointer(&named);
    return search_mentions(file->symbols, rule->mentions);
}

static void apply_rule(File *file, guint index)
{
    const HookRule *rule = file->hooks->rules->pdata[index];
    RuleReport *report = &file->hooks->reports[index];
    g_autoptr(GArray) found = search(file, rule, report);
    for (guint i = 0; i < found->len && !hooks_are_too_many(file->hooks); i++) {
        const Found *function = &g_array_index(found, Found, i);
        const char *obstacle =
            add_site(file, function, site_of(file->hooks, rule, function->name), index);
        report->is_found = true;
        report->is_hooked |= !obstacle;
        /* A function that is too short for a hook is also too short to be missed. */
        if (obstacle && !report->obstacle && function->size >= JUMP_BYTES)
            report->obstacle = g_strdup_printf("%s %s", function->name, obstacle);
    }
    if (rule->until)
        report->is_end_found |= add_signals(file, rule->until, SITE_UNTIL);
}

static bool is_runtime(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
        if (g_pattern_match_simple(RUNTIMES[i], name))
            return true;
    return false;
}

static bool applies_to(const HookRule *rule, const char *name)
{
    return !is_runtime(name) && (!rule->file || g_pattern_match_simple(rule->file, name));
}

static bool is_wanted(const Hooks *hooks, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    bool has_rule = g_pattern_match_simple(LOADER, name);
    for (guint i = 0; i < hooks->rules->len; i++)
        has_rule |= applies_to(hooks->rules->pdata[i], name);
    return has_rule && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void add_file(Hooks *hooks, const char *path, Symbols *symbols)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    File file = {hooks, symbols, taken};
    SiteRange *range = g_hash_table_lookup(hooks->ranges, path);
    range->first = hooks->sites->len;
    if (g_pattern_match_simple(LOADER, name))
        add_signals(&file, LOADER_FUNCTION, SITE_LOADER);
    if (!is_runtime(name))
        g_ptr_array_add(hooks->files, g_strdup(path));
    for (guint i = 0; i < hooks->rules->len; i++)
        if (applies_to(hooks->rules->pdata[i], name))
            apply_rule(&file, i);
    range->count = hooks->sites->len - range->first;
}

/* The classes whose objects may reach a hooked override. */
static void add_class_names(Hooks *hooks, const char *method)
{
    g_autofree char *base = search_scope_of(method);
    GHashTableIter classes;
    g_hash_table_iter_init(&classes, classes_mangled(hooks->classes));
    for (gpointer name, mangled; g_hash_table_iter_next(&classes, &name, &mangled);) {
        if (g_hash_table_contains(hooks->text_offsets, mangled) ||
            !classes_derive(hooks->classes, name, base))
            continue;
        ClassName names = {.mangled = add_text(hooks, mangled), .name = add_text(hooks, name)};
        g_array_append_val(hooks->class_names, names);
    }
}

/* A class's base may be in any of the files, so all are read before one is searched. */
static void add_new_files(Hooks *hooks, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) new_paths = g_ptr_array_new();
    g_autoptr(GPtrArray) opened = g_ptr_array_new_with_free_func((GDestroyNotify)symbols_free);
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        if (g_hash_table_contains(hooks->ranges, path))
            continue;
        g_hash_table_insert(hooks->ranges, g_strdup(path), g_new0(SiteRange, 1));
        Symbols *symbols = is_wanted(hooks, path) ? symbols_open(path, NULL) : NULL;
        if (!symbols)
            continue;
        g_ptr_array_add(new_paths, path);
        g_ptr_array_add(opened, symbols);
        if (hooks->classes)
            classes_read(hooks->classes, symbols);
    }
    for (guint i = 0; i < opened->len; i++)
        add_file(hooks, new_paths->pdata[i], opened->pdata[i]);
    for (guint i = 0; opened->len > 0 && i < hooks->rules->len; i++)
        if (((const HookRule *)hooks->rules->pdata[i])->overrides)
            add_class_names(hooks, ((const HookRule *)hooks->rules->pdata[i])->overrides);
}

/* A counter's own program is started with the compiler's environment, and so asks too. */
static bool is_counter(const char *program)
{
    return g_pattern_match_simple("*/libexec/passwatch-*", program) ||
           g_pattern_match_simple("*/valgrind.bin", program) ||
           g_pattern_match_simple("*/bin/valgrind", program);
}

void hooks_answer(Hooks *hooks, const GPtrArray *paths, Exchange *exchange)
{
    memset(exchange->ranges, 0, paths->len * sizeof(SiteRange));
    if (paths->len == 0 || is_counter(paths->pdata[0]))
        return;
    add_new_files(hooks, paths);
    if (hooks_are_too_many(hooks))
        return;
    memcpy(exchange->texts, hooks->texts->str, hooks->texts->len);
    for (guint i = 0; i < hooks->class_names->len; i++)
        exchange->classes[i] = g_array_index(hooks->class_names, ClassName, i);
    exchange->class_count = hooks->class_names->len;
    for (; hooks->sites_sent < hooks->sites->len; hooks->sites_sent++)
        exchange->sites[hooks->sites_sent] = g_array_index(hooks->sites, Site, hooks->sites_sent);
    for (guint i = 0; i < paths->len; i++)
        exchange->ranges[i] = *(SiteRange *)g_hash_table_lookup(hooks->ranges, paths->pdata[i]);
}

void hooks_finish_run(Hooks *hooks, const Exchange *exchange)
{
    for (guint i = 0; i < hooks->sites_sent; i++) {
        guint rule = g_array_index(hooks->site_rules, guint, i);
        if (rule != NO_RULE && exchange->sites[i].was_reached)
            hooks->reports[rule].is_reached = true;
    }
    hooks->sites_sent = 0;
}

const RuleReport *hooks_report(const Hooks *hooks, guint rule)
{
    return &hooks->reports[rule];
}

bool hooks_were_asked(const Hooks *hooks)
{
    return g_hash_table_size(hooks->ranges) > 0;
}

bool hooks_are_too_many(const Hooks *hooks)
{
    return hooks->sites->len > EXCHANGE_SITES || hooks->class_names->len > EXCHANGE_CLASSES ||
           hooks->texts->len > EXCHANGE_TEXT_BYTES;
}

const GPtrArray *hooks_files(const Hooks *hooks)
{
    return hooks->files;
}
