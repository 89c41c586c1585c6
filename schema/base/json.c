#include "schema/base/json.h"

#include <math.h>
#include <stdbool.h>

#define LARGEST_EXACT_INTEGER 0x1p53

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    if (g_utf8_validate(text, -1, NULL))
        return json_string_nocheck(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_name(const char *name)
{
    return json_text(name && *name ? name : NULL);
}

json_t *json_figure(double value)
{
    if (!isfinite(value))
        return json_null();
    if (value == floor(value) && fabs(value) <= LARGEST_EXACT_INTEGER)
        return json_integer((json_int_t)value);
    return json_real(value);
}

json_t *json_time(gint64 unix_seconds)
{
    g_autoptr(GDateTime) time = unix_seconds ? g_date_time_new_from_unix_utc(unix_seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    return json_text(text);
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *json_from_words(const char *const *words)
{
    json_t *list = json_array();
    for (; words && *words; words++)
        json_array_append_new(list, json_text(*words));
    return list;
}

GStrv json_to_words(const json_t *list)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    size_t i;
    json_t *word;
    json_array_foreach (list, i, word)
        if (json_is_string(word))
            g_strv_builder_add(words, json_string_value(word));
    return g_strv_builder_end(words);
}

char *json_to_text(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void json_append_text(GString *out, const char *text)
{
    const char *end = text;
    while (end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (end && !*end) {
        g_string_append_c(g_string_append_len(g_string_append_c(out, '"'), text, end - text), '"');
        return;
    }
    g_autoptr(json_t) json = json_text(text);
    g_autofree char *escaped = json_to_text(json);
    g_string_append(out, escaped);
}

void json_blank_non_finite(char *text)
{
    static const char *const WORDS[] = {"NaN", "-NaN", "Infinity", "-Infinity"};
    bool in_string = false;
    for (char *at = text; *at; at++) {
        in_string ^= *at == '"';
        if (*at == '\\' && at[1])
            at++;
        for (guint i = 0; !in_string && i < G_N_ELEMENTS(WORDS); i++) {
            gsize length = strlen(WORDS[i]);
            if (*at == *WORDS[i] && strncmp(at, WORDS[i], length) == 0) {
                for (gsize j = 0; j < length; j++)
                    at[j] = "[] "[MIN(j, 2)];
            }
        }
    }
}
