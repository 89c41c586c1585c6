#include "probes/hooks/patterns.h"

/* Blanks what is between angle brackets. */
static char *masked(const char *name)
{
    char *mask = g_strdup(name);
    int depth = 0;
    for (char *at = mask; *at && (depth > 0 || !g_str_has_prefix(at, "operator")); at++) {
        depth += *at == '<';
        bool is_inside = depth > 0;
        depth -= *at == '>' && depth > 0;
        if (is_inside)
            *at = '\t';
    }
    return mask;
}

static char *without_arguments(const char *name)
{
    g_autofree char *mask = masked(name);
    GString *plain = g_string_new(mask);
    g_string_replace(plain, "\t", "", 0);
    return g_string_free(plain, FALSE);
}

char *name_scope(const char *name)
{
    g_autofree char *mask = masked(name);
    const char *last = g_strrstr(mask, "::");
    return g_strndup(name, last ? last - mask : 0);
}

/* Rust's `<a::Fold as a::Pass>::run` is also a::Fold::run. */
static char *without_trait(const char *name)
{
    g_autofree char *mask = masked(name);
    const char *trait = *name == '<' ? strstr(name, " as ") : NULL;
    return trait ? g_strdup_printf("%.*s%s", (int)(trait - name - 1), name + 1,
                                   name + strspn(mask, "\t"))
                 : g_strdup(name);
}

/* A star must not reach into template arguments, where any name may turn up. */
static char *as_matched_by(const char *pattern, const char *name)
{
    if (strchr(pattern, '<'))
        return g_strdup(name);
    g_autofree char *method = without_trait(name);
    return without_arguments(method);
}

bool pattern_matches(const char *pattern, const char *name)
{
    g_autofree char *plain = as_matched_by(pattern, name);
    return g_pattern_match_simple(pattern, plain);
}

char *pattern_starred(const char *pattern, const char *name)
{
    g_autofree char *plain = as_matched_by(pattern, name);
    const char *star = strchr(pattern, '*');
    if (!star || !g_pattern_match_simple(pattern, plain))
        return NULL;
    const char *start = plain + (star - pattern);
    const char *end = start;
    while (*end && !g_pattern_match_simple(star + 1, end))
        end++;
    return g_strndup(start, end - start);
}

const char *pattern_last_word(const char *pattern)
{
    const char *word = pattern + strlen(pattern);
    while (word > pattern && (g_ascii_isalnum(word[-1]) || word[-1] == '_'))
        word--;
    return word;
}
