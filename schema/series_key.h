/* What names a series. A part that is NULL is left out, so the same type names a case. */
#pragma once

#include <glib.h>

/* A key borrows its texts. */
typedef struct {
    const char *pipeline;
    const char *model;
    const char *pass;
    const char *metric;
    const char *counters;
    const char *machine;
} SeriesKey;

#define CASE_KEY(item) ((SeriesKey){.pipeline = (item)->pipeline, .model = (item)->model})

/* A table by key, which keeps copies of its keys. `free_value` may be NULL. */
GHashTable *series_table_new(GDestroyNotify free_value);
/* Whether the key is new. */
gboolean series_table_put(GHashTable *table, SeriesKey key, gpointer value);
gpointer series_table_get(GHashTable *table, SeriesKey key);
gboolean series_table_has(GHashTable *table, SeriesKey key);
/* In a table of GPtrArrays: the key's list, which is made if need be. */
GPtrArray *series_table_list(GHashTable *table, SeriesKey key);
GHashTable *series_table_of_lists(void);
