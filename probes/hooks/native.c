#include "probes/hooks/native.h"

#include "probes/hooks/patterns.h"
#include "probes/hooks/prologue.h"
#include "probes/hooks/search.h"
#include "probes/symbols/names.h"
#include "probes/symbols/sources.h"

#define LOADER "ld-linux*"
#define LOADER_FUNCTION "_dl_debug_state"
/* Bytes of debug information. More takes so long to read that only a missing function is worth it.
 */
#define QUICKLY_READ (16 << 20)

static const char *const RUNTIMES[] = {LOADER,      "passwatch-*.so", "vgpreload_*", "libc.so*",
                                       "libc-2*",   "libm.so*",       "libdl.so*",   "libpthread*",
                                       "libgcc_s*", "libunwind*",     "libstdc++*",  "libc++*",
                                       "libpapi*",  "libpfm*",        "lib?san.so*", "libubsan*"};

typedef struct {
    Sites *sites;
    const char *name;
    Symbols *symbols;
    const Classes *classes;
    GHashTable *taken;   /* a function's address to its site's index */
    GHashTable *inlined; /* likewise for an inlined function's name */
    enum {
        NOT_YET_KNOWN,
        LIKE_C,
        OCAML,
        GO,
    } language;
} File;

bool native_is_runtime(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
        if (g_pattern_match_simple(RUNTIMES[i], name))
            return true;
    return false;
}

static bool applies_to(const Sites *sites, const HookRule *rule, const char *name)
{
    return !native_is_runtime(name) && !(rule->replaces_plugin && sites->has_plugin) &&
           (!rule->file || g_pattern_match_simple(rule->file, name));
}

bool native_may_have_sites(const Sites *sites, const char *name)
{
    bool has_rule = g_pattern_match_simple(LOADER, name);
    for (guint i = 0; i < sites->rules->len; i++)
        has_rule |= applies_to(sites, sites->rules->pdata[i], name);
    return has_rule;
}

static void find_language(File *file)
{
    if (file->language != NOT_YET_KNOWN)
        return;
    file->language = symbols_is_go(file->symbols) ? GO : LIKE_C;
    const GArray *functions = symbols_named(file->symbols);
    for (guint i = 0; i < functions->len; i++)
        if (g_str_equal(g_array_index(functions, Symbol, i).name, "caml_start_program"))
            file->language = OCAML;
}

static Site *site_at(const File *file, guint64 address)
{
    gpointer index;
    return g_hash_table_lookup_extended(file->taken, GSIZE_TO_POINTER(address), NULL, &index)
               ? &g_array_index(file->sites->all, Site, GPOINTER_TO_UINT(index))
               : NULL;
}

/* NULL when the function has its site, from this rule or from an earlier one. */
static const char *add_site(File *file, const Found *function, Site site, guint rule)
{
    gsize available = 0;
    const guint8 *code = symbols_bytes_at(file->symbols, function->address, &available);
    if (site_at(file, function->address))
        return NULL;
    if (!code)
        return "has no code";
    find_language(file);
    site.keeps_stack = file->language != LIKE_C;
    const char *obstacle = site.keeps_stack
                               ? "is in Go or OCaml, which only the exact counter can follow"
                               : prologue_move(code, function->size, available, &site.prologue);
    if (obstacle && !file->sites->can_watch)
        return obstacle;
    site.address =
        function->address + (file->language == GO ? prologue_stack_check(code, available) : 0);
    g_hash_table_insert(file->taken, GSIZE_TO_POINTER(function->address),
                        GUINT_TO_POINTER(sites_add(file->sites, site, rule)));
    return NULL;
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
    if (hook_rule_overrides_natively(rule))
        return search_overrides(file->symbols, file->classes, rule->overrides);
    g_autoptr(GArray) named = search_names(file->symbols, (const char *const *)rule->functions);
    if (named->len == 0 && rule->slot && rule->functions)
        return search_slots(file->symbols, *rule->functions, rule->slot - 1);
    if (named->len > 0 || !rule->mentions || (rule->functions && report->is_found))
        return g_steal_pointer(&named);
    return search_mentions(file->symbols, rule->mentions);
}

/* Whether the function's name is all that the row depends on. */
static bool is_by_name(const HookRule *rule)
{
    return rule->functions && !rule->until && rule->naming.source == NAMED_BY_TEXT;
}

/* Whether the rule has found a function in this file. */
static bool apply_rule(File *file, guint index)
{
    const HookRule *rule = file->sites->rules->pdata[index];
    RuleReport *report = &file->sites->reports[index];
    g_autoptr(GArray) found = search(file, rule, report);
    for (guint i = 0; i < found->len && !sites_are_too_many(file->sites); i++) {
        const Found *function = &g_array_index(found, Found, i);
        const char *obstacle =
            add_site(file, function, sites_draft(file->sites, rule, function->name), index);
        report->is_found = true;
        report->is_hooked |= !obstacle;
        if (obstacle)
            sites_remark(file->sites, index, "%s has no row, since it %s", function->name,
                         obstacle);
    }
    if (rule->until)
        report->is_end_found |= add_signals(file, rule->until, SITE_UNTIL);
    return found->len > 0;
}

/* Functions with the same code may have one address, and nothing tells their calls apart. */
static void note_folded(File *file)
{
    Sites *sites = file->sites;
    const GArray *functions = symbols_named(file->symbols);
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        const Site *site = site_at(file, function->address);
        guint index = site
                          ? g_array_index(sites->site_rules, guint, site - (Site *)sites->all->data)
                          : NO_RULE;
        const HookRule *rule = index == NO_RULE ? NULL : sites->rules->pdata[index];
        if (!rule || !is_by_name(rule) || rule->row || rule->mentions)
            continue;
        g_autofree char *name = name_of_function(function->name);
        const char *row = sites->texts->str + site->text;
        if (!g_str_equal(name, row))
            sites_remark(sites, index,
                         "the row %s also holds %s, which is the same code; to keep them apart, "
                         "build without --icf and with -fno-ipa-icf",
                         row, name);
    }
}

/* The first rule that may name an inlined function by `name`. With `is_bare`, that has no scope. */
static guint rule_of_inlined(const File *file, const char *name, bool is_bare)
{
    for (guint i = 0; i < file->sites->rules->len; i++) {
        const HookRule *rule = file->sites->rules->pdata[i];
        for (char **pattern = is_by_name(rule) ? rule->functions : NULL; pattern && *pattern;
             pattern++)
            if ((is_bare ? !!strstr(name, pattern_last_word(*pattern))
                         : pattern_matches(*pattern, name)) &&
                applies_to(file->sites, rule, file->name))
                return i;
    }
    return NO_RULE;
}

static bool may_be_pass(const char *bare_name, gpointer file)
{
    return rule_of_inlined(file, bare_name, true) != NO_RULE;
}

static void add_stretches(Sites *sites, const GArray *spans, guint site)
{
    for (guint i = 0; i < spans->len; i++) {
        const SourceSpan *span = &g_array_index(spans, SourceSpan, i);
        g_array_append_vals(sites->stretches,
                            &(Stretch){span->start, span->end - span->start, site}, 1);
    }
}

static guint inlined_site(File *file, const char *name, guint rule)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(file->inlined, name, NULL, &index)) {
        Site site = sites_draft(file->sites, file->sites->rules->pdata[rule], name);
        site.kind = SITE_INLINED;
        index = GUINT_TO_POINTER(sites_add(file->sites, site, rule));
        g_hash_table_insert(file->inlined, g_strdup(name), index);
    }
    return GPOINTER_TO_UINT(index);
}

static void add_inlined(const InlinedCopy *copy, gpointer data)
{
    File *file = data;
    Sites *sites = file->sites;
    guint rule = rule_of_inlined(file, copy->name, false);
    if (rule == NO_RULE || sites_are_too_many(sites))
        return;
    RuleReport *report = &sites->reports[rule];
    report->is_found = true;
    if (copy->spans->len == 0)
        return;
    if (!sites->can_watch) {
        sites_remark(sites, rule,
                     "%s has no row where it is inlined; use the exact counter, or build with "
                     "-fno-inline",
                     copy->name);
        return;
    }
    guint inlined = inlined_site(file, copy->name, rule);
    guint64 entry = g_array_index(copy->host, SourceSpan, 0).start;
    if (add_site(file, &(Found){.address = entry}, (Site){.kind = SITE_HOST}, NO_RULE))
        return;
    report->is_hooked = true;
    Site *host = site_at(file, entry);
    if (host->stretches.count == 0) {
        host->prologue.size = 0;
        host->stretches.first = sites->stretches->len;
        add_stretches(sites, copy->host, host - (Site *)sites->all->data);
    } else if (host->stretches.first + host->stretches.count != sites->stretches->len) {
        return; /* another unit's copy of the same function */
    }
    add_stretches(sites, copy->spans, inlined);
    host->stretches.count = sites->stretches->len - host->stretches.first;
}

static bool may_define(Elf *debug, const HookRule *rule)
{
    for (char **pattern = rule->functions; *pattern; pattern++)
        if (symbols_section_has(debug, ".debug_str", pattern_last_word(*pattern)))
            return true;
    return false;
}

/* Presets' names are optional, so their compilers' debug information is never read for them. */
static bool is_worth_reading(const File *file, const HookRule *rule, bool has_symbol)
{
    Dwarf_Addr bias;
    Dwarf *dwarf =
        is_by_name(rule) && !rule->is_optional ? symbols_dwarf(file->symbols, &bias) : NULL;
    return dwarf && (symbols_section_size(dwarf_getelf(dwarf), ".debug_info") < QUICKLY_READ ||
                     (!has_symbol && may_define(dwarf_getelf(dwarf), rule)));
}

void native_add_sites(Sites *sites, const char *name, Symbols *symbols, const Classes *classes)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) inlined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    File file = {sites, name, symbols, classes, taken, inlined, NOT_YET_KNOWN};
    if (g_pattern_match_simple(LOADER, name))
        add_signals(&file, LOADER_FUNCTION, SITE_LOADER);
    bool may_be_folded = false;
    bool may_be_inlined = false;
    for (guint i = 0; i < sites->rules->len; i++) {
        const HookRule *rule = sites->rules->pdata[i];
        if (!applies_to(sites, rule, name))
            continue;
        bool has_symbol = apply_rule(&file, i);
        may_be_folded |= has_symbol && is_by_name(rule) && !rule->is_optional;
        may_be_inlined = may_be_inlined || is_worth_reading(&file, rule, has_symbol);
    }
    if (may_be_folded)
        note_folded(&file);
    if (!may_be_inlined)
        return;
    Sources *sources = sources_new(symbols);
    sources_visit_inlined(sources, may_be_pass, add_inlined, &file);
    sources_free(sources);
}
