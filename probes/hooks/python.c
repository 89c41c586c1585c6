#include "probes/hooks/python.h"

#define IMPORTING "._find_and_load" PYTHON_FILE_MARK "<frozen importlib._bootstrap>"

/* A name of Python has its module before a dot. */
static bool is_python(const char *pattern)
{
    return pattern && strchr(pattern, '.');
}

bool python_is_wanted(const GPtrArray *rules)
{
    bool is_wanted = false;
    for (guint i = 0; i < rules->len; i++) {
        const HookRule *rule = rules->pdata[i];
        is_wanted |= is_python(rule->overrides);
        for (char **pattern = rule->functions; pattern && *pattern; pattern++)
            is_wanted |= is_python(*pattern);
    }
    return is_wanted;
}

bool python_is_question(const char *question)
{
    return *question != '/' && strstr(question, PYTHON_FILE_MARK);
}

char *python_name_in(const char *question)
{
    return g_strndup(question, strcspn(question, PYTHON_FILE_MARK));
}

/* Most patterns fail at their first letters, before one has to be compiled. */
static bool matches(const char *pattern, const char *name)
{
    return is_python(pattern) && strncmp(pattern, name, strcspn(pattern, "*?")) == 0 &&
           !g_str_has_suffix(name, ".") && g_pattern_match_simple(pattern, name);
}

/* Any method of the name gets a site, since only its object can tell whether it overrides. */
static void apply_rule(Sites *sites, guint index, const char *name)
{
    const HookRule *rule = sites->rules->pdata[index];
    RuleReport *report = &sites->reports[index];
    const char *method = is_python(rule->overrides) ? strrchr(rule->overrides, '.') : NULL;
    gsize base_length = method ? method - rule->overrides : 0;
    if (method && strlen(name) == base_length + 1 && g_str_has_prefix(rule->overrides, name))
        report->is_found = true;
    bool is_match = method && g_str_has_suffix(name, method);
    for (char **pattern = rule->functions; pattern && *pattern && !is_match; pattern++)
        report->is_found |= is_match = matches(*pattern, name);
    if (matches(rule->until, name)) {
        report->is_end_found = true;
        sites_add(sites, (Site){.kind = SITE_UNTIL}, NO_RULE);
    }
    if (!is_match)
        return;
    Site site = sites_draft(sites, rule, name);
    g_autofree char *base = g_strndup(rule->overrides, base_length);
    site.base = method ? sites_text(sites, base) : 0;
    site.attribute = rule->attribute ? sites_text(sites, rule->attribute) : 0;
    sites_add(sites, site, index);
}

void python_add_sites(Sites *sites, const char *question)
{
    if (g_str_has_suffix(question, IMPORTING)) {
        sites_add(sites, (Site){.kind = SITE_CALL, .text = sites_text(sites, IMPORTS_ROW)},
                  NO_RULE);
        return;
    }
    g_autofree char *name = python_name_in(question);
    const char *file = question + strlen(name) + strlen(PYTHON_FILE_MARK);
    for (guint i = 0; i < sites->rules->len; i++) {
        const HookRule *rule = sites->rules->pdata[i];
        if (!rule->file || g_pattern_match_simple(rule->file, file))
            apply_rule(sites, i, name);
    }
}
