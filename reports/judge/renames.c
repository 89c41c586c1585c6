#include "reports/judge/renames.h"

#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

#define RENAME_WITHIN 0.25

/* A pass that only one side has. */
typedef struct {
    const Series *series;
    const char *follows; /* the nearest pass before it that both sides have, or "" */
    guint distance;      /* from that one */
} Stray;

static GArray *find_strays(const CaseResult *result, const CaseResult *other)
{
    const char *metric = case_result_repeats(result, INSTRUCTIONS) ? INSTRUCTIONS : CPU_TIME;
    GArray *strays = g_array_new(FALSE, FALSE, sizeof(Stray));
    Stray next = {.follows = ""};
    FOR_EACH (const Series, series, result->series) {
        if (!*series->pass || !g_str_equal(series->metric, metric))
            continue;
        next.series = series;
        if (case_result_find(other, series->pass, metric))
            next = (Stray){.follows = series->pass};
        else {
            g_array_append_val(strays, next);
            next.distance++;
        }
    }
    return strays;
}

static const char *former_name(const Stray *come, const GArray *gone, double within)
{
    for (guint i = 0; i < gone->len; i++) {
        const Stray *old = &g_array_index(gone, Stray, i);
        double cost = series_mean(come->series);
        if (g_str_equal(old->follows, come->follows) && old->distance == come->distance &&
            !(fabs(series_mean(old->series) - cost) > within * cost))
            return old->series->pass;
    }
    return NULL;
}

static gboolean is_refuted(gpointer pass, gpointer former, gpointer refuted)
{
    return g_hash_table_contains(refuted, pass) || g_hash_table_contains(refuted, former);
}

GHashTable *renames_find(const GPtrArray *before, const GPtrArray *after)
{
    GHashTable *renames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) refuted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint model = 0; model < before->len; model++) {
        g_autoptr(GArray) gone = find_strays(before->pdata[model], after->pdata[model]);
        g_autoptr(GArray) come = find_strays(after->pdata[model], before->pdata[model]);
        g_autoptr(GHashTable) paired = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < come->len; i++) {
            char *pass = g_array_index(come, Stray, i).series->pass;
            const char *former = former_name(&g_array_index(come, Stray, i), gone, RENAME_WITHIN);
            const char *elsewhere = g_hash_table_lookup(renames, pass);
            if (!former || (elsewhere && !g_str_equal(elsewhere, former))) {
                g_hash_table_add(refuted, pass);
                continue;
            }
            g_hash_table_insert(renames, g_strdup(pass), g_strdup(former));
            g_hash_table_add(paired, (gpointer)former);
        }
        for (guint i = 0; i < gone->len; i++)
            if (!g_hash_table_contains(paired, g_array_index(gone, Stray, i).series->pass))
                g_hash_table_add(refuted, g_array_index(gone, Stray, i).series->pass);
    }
    g_hash_table_foreach_remove(renames, is_refuted, refuted);
    return renames;
}

GHashTable *renames_by_place(const CaseResult *before, const CaseResult *after)
{
    GHashTable *renames = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) gone = find_strays(before, after);
    g_autoptr(GArray) come = find_strays(after, before);
    for (guint i = 0; i < come->len; i++) {
        const Stray *stray = &g_array_index(come, Stray, i);
        g_hash_table_insert(renames, stray->series->pass,
                            (char *)former_name(stray, gone, INFINITY));
    }
    return renames;
}
