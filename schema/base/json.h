/* What every record's JSON form needs. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A string, with bytes that are not UTF-8 replaced; null for NULL. */
json_t *json_text(const char *text);
/* The same, and null for "". */
json_t *json_name(const char *name);
/* An integer where the value is whole; null where it is not finite. */
json_t *json_figure(double value);
/* An ISO 8601 time in UTC; null for 0. */
json_t *json_time(gint64 unix_seconds);
/* The member's text, or NULL when it is absent or no string. */
const char *json_get_text(const json_t *object, const char *key);
json_t *json_from_words(const char *const *words);
/* The strings of a list; none for anything else. */
GStrv json_to_words(const json_t *list);
/* Compact text, to be freed with g_free(). */
char *json_to_text(const json_t *value);
/* Appends the text of json_text(). */
void json_append_text(GString *out, const char *text);
/* Google Benchmark, Python and TVM write NaN and Infinity, which JSON lacks. Each becomes an empty
 * list of the same length, so that errors keep their columns. */
void json_blank_non_finite(char *text);
