#include "probes/hooks/sites.h"

#include "probes/hooks/patterns.h"
#include "probes/hooks/search.h"

enum {
    MOST_REMARKS = 8 /* for one rule */
};

void sites_open(Sites *sites, const GPtrArray *rules, bool can_watch, bool has_plugin)
{
    *sites = (Sites){
        .rules = rules,
        .reports = g_new0(RuleReport, rules->len),
        .has_plugin = has_plugin,
        .can_watch = can_watch,
        .all = g_array_new(FALSE, FALSE, sizeof(Site)),
        .site_rules = g_array_new(FALSE, FALSE, sizeof(guint)),
        .stretches = g_array_new(FALSE, FALSE, sizeof(Stretch)),
        .class_names = g_array_new(FALSE, FALSE, sizeof(ClassName)),
        .texts = g_string_new(NULL),
        .text_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (guint i = 0; i < rules->len; i++)
        sites->reports[i].remarks = g_ptr_array_new_with_free_func(g_free);
    sites_text(sites, ""); /* so that 0 stands for none */
}

void sites_close(Sites *sites)
{
    for (guint i = 0; i < sites->rules->len; i++)
        g_ptr_array_unref(sites->reports[i].remarks);
    g_free(sites->reports);
    g_array_unref(sites->all);
    g_array_unref(sites->site_rules);
    g_array_unref(sites->stretches);
    g_array_unref(sites->class_names);
    g_string_free(sites->texts, TRUE);
    g_hash_table_unref(sites->text_offsets);
}

bool sites_are_too_many(const Sites *sites)
{
    return sites->all->len > EXCHANGE_SITES || sites->stretches->len > EXCHANGE_STRETCHES ||
           sites->class_names->len > EXCHANGE_CLASSES || sites->texts->len > EXCHANGE_TEXT_BYTES;
}

guint32 sites_text(Sites *sites, const char *text)
{
    gpointer offset;
    if (!g_hash_table_lookup_extended(sites->text_offsets, text, NULL, &offset)) {
        offset = GSIZE_TO_POINTER(sites->texts->len);
        g_hash_table_insert(sites->text_offsets, g_strdup(text), offset);
        g_string_append_len(sites->texts, text, (gssize)strlen(text) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

/* The rule's row, with what its pattern's first star stands for in `name`. */
static char *with_star(const HookRule *rule, const char *name)
{
    GString *row = g_string_new(rule->row);
    g_autofree char *starred = NULL;
    for (char **pattern = rule->functions; pattern && *pattern && !starred; pattern++)
        starred = pattern_starred(*pattern, name);
    g_string_replace(row, STAR_PLACEHOLDER, starred ? starred : name, 0);
    return g_string_free(row, FALSE);
}

Site sites_draft(Sites *sites, const HookRule *rule, const char *name)
{
    Site site = {
        .kind = rule->until ? SITE_FROM : SITE_CALL, .slot = rule->slot, .naming = rule->naming};
    g_autofree char *text = rule->row ? with_star(rule, name) : g_strdup(name);
    if (rule->row && g_str_has_suffix(text, PARENT_PLACEHOLDER)) {
        site.naming.source = NAMED_AFTER_PARENT;
        text[strlen(text) - strlen(PARENT_PLACEHOLDER)] = '\0';
    } else if (rule->overrides && !rule->row && site.naming.source == NAMED_BY_TEXT) {
        site.naming.source = NAMED_BY_CLASS;
    }
    site.text = sites_text(sites, text);
    return site;
}

guint sites_add(Sites *sites, Site site, guint rule)
{
    g_array_append_val(sites->site_rules, rule);
    return g_array_append_val(sites->all, site)->len - 1;
}

void sites_remark(Sites *sites, guint rule, const char *format, ...)
{
    GPtrArray *remarks = sites->reports[rule].remarks;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (remarks->len < MOST_REMARKS &&
        !g_ptr_array_find_with_equal_func(remarks, remark, g_str_equal, NULL))
        g_ptr_array_add(remarks, g_steal_pointer(&remark));
}
