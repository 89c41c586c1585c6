#include "probes/counters/reading.h"

static void count_free(gpointer data)
{
    Count *count = data;
    g_free(count->pass);
    g_free(count->metric);
    g_free(count);
}

Reading *reading_new(void)
{
    Reading *reading = g_new0(Reading, 1);
    reading->counts = g_ptr_array_new_with_free_func(count_free);
    reading->parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    reading->doubted = g_ptr_array_new_with_free_func(g_free);
    reading->checkpoints = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    reading->silent = g_ptr_array_new_with_free_func(g_free);
    return reading;
}

void reading_free(Reading *reading)
{
    outcome_clear(&reading->outcome);
    g_ptr_array_unref(reading->counts);
    g_hash_table_unref(reading->parents);
    g_ptr_array_unref(reading->doubted);
    g_ptr_array_unref(reading->checkpoints);
    g_ptr_array_unref(reading->silent);
    g_free(reading->running_pass);
    g_free(reading);
}

void reading_add(Reading *reading, const char *pass, const char *metric, double value)
{
    Count *count = g_new(Count, 1);
    *count = (Count){g_strdup(pass), g_strdup(metric), value};
    g_ptr_array_add(reading->counts, count);
}

Count *reading_find(const Reading *reading, const char *pass, const char *metric)
{
    for (guint i = 0; i < reading->counts->len; i++) {
        Count *count = reading->counts->pdata[i];
        if (g_str_equal(count->pass, pass) && g_str_equal(count->metric, metric))
            return count;
    }
    return NULL;
}

void reading_add_to(Reading *reading, const char *pass, const char *metric, double value)
{
    Count *earlier = reading_find(reading, pass, metric);
    if (earlier)
        earlier->value += value;
    else
        reading_add(reading, pass, metric, value);
}

void reading_drop_rows(Reading *reading)
{
    for (guint i = reading->counts->len; i-- > 0;)
        if (*((const Count *)reading->counts->pdata[i])->pass)
            g_ptr_array_remove_index(reading->counts, i);
}

static double value_in(const Reading *reading, const Count *like)
{
    const Count *count = reading_find(reading, like->pass, like->metric);
    return count ? count->value : 0;
}

GPtrArray *reading_split(const Reading *reading)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
    Reading *const *checkpoints = (Reading *const *)reading->checkpoints->pdata;
    for (guint i = 0; i < MAX(reading->checkpoints->len, 1); i++) {
        const Reading *after = i + 1 < reading->checkpoints->len ? checkpoints[i + 1] : reading;
        Reading *part = reading_new();
        for (guint j = 0; j < reading->counts->len; j++) {
            const Count *count = reading->counts->pdata[j];
            double value = count->value;
            if (reading->checkpoints->len > 0)
                value = value_in(checkpoints[0], count) + value_in(after, count) -
                        value_in(checkpoints[i], count);
            reading_add(part, count->pass, count->metric, value);
        }
        g_hash_table_unref(part->parents);
        part->parents = g_hash_table_ref(reading->parents);
        g_ptr_array_extend(part->doubted, reading->doubted, (GCopyFunc)(void (*)(void))g_strdup,
                           NULL);
        g_ptr_array_add(parts, part);
    }
    return parts;
}

void reading_add_remainder(Reading *reading, const char *metric)
{
    double remainder = 0;
    for (guint i = 0; i < reading->counts->len; i++) {
        const Count *count = reading->counts->pdata[i];
        if (g_str_equal(count->metric, metric))
            remainder += *count->pass ? -count->value : count->value;
    }
    reading_add(reading, OUTSIDE_PASSES, metric, MAX(remainder, 0));
}
