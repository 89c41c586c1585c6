#include "schema/series_key.h"

#define PARTS(key)                                                                                 \
    {&(key)->pipeline, &(key)->model,    &(key)->pass,                                             \
     &(key)->metric,   &(key)->counters, &(key)->machine}

static guint key_hash(gconstpointer data)
{
    const char *const *parts[] = PARTS((const SeriesKey *)data);
    guint hash = 0;
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = hash * 1000003 + (*parts[i] ? g_str_hash(*parts[i]) : 0);
    return hash;
}

static gboolean series_key_equal(const SeriesKey *a, const SeriesKey *b)
{
    const char *const *left[] = PARTS(a);
    const char *const *right[] = PARTS(b);
    for (guint i = 0; i < G_N_ELEMENTS(left); i++)
        if (g_strcmp0(*left[i], *right[i]) != 0)
            return FALSE;
    return TRUE;
}

/* The texts share the key's block. */
static SeriesKey *key_copy(SeriesKey key)
{
    const char **parts[] = PARTS(&key);
    gsize size = sizeof key;
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        size += *parts[i] ? strlen(*parts[i]) + 1 : 0;
    SeriesKey *copy = g_malloc(size);
    char *next = (char *)(copy + 1);
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *text = *parts[i];
        *parts[i] = text ? next : NULL;
        next = text ? g_stpcpy(next, text) + 1 : next;
    }
    *copy = key;
    return copy;
}

GHashTable *series_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(key_hash, (GEqualFunc)series_key_equal, g_free, free_value);
}

gboolean series_table_put(GHashTable *table, SeriesKey key, gpointer value)
{
    return g_hash_table_insert(table, key_copy(key), value);
}

gpointer series_table_get(GHashTable *table, SeriesKey key)
{
    return g_hash_table_lookup(table, &key);
}

gboolean series_table_has(GHashTable *table, SeriesKey key)
{
    return g_hash_table_contains(table, &key);
}

GHashTable *series_table_of_lists(void)
{
    return series_table_new((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *series_table_list(GHashTable *table, SeriesKey key)
{
    GPtrArray *list = series_table_get(table, key);
    if (!list)
        series_table_put(table, key, list = g_ptr_array_new());
    return list;
}
