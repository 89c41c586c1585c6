#include "passes/tensors/gauge.h"

#include "schema/base/each.h"

#include <math.h>

enum {
    FEWEST_LEVELS = 8, /* with fewer, no two may be neighbours on the grid */
    MOST_LEVELS = 1 << 16,
    MOST_SAMPLED = 1 << 16, /* of each tensor */
};

/* How far from the grid FLOAT32 rounds a 16-bit level, in steps. */
#define OFF_GRID 0.05

static void take_values(const Datum *datum, Gauge *gauge, GArray *sample)
{
    for (guint i = 0; datum->items && i < datum->items->len; i++)
        take_values(datum->items->pdata[i], gauge, sample);
    for (gsize i = 0; i < datum->count && datum->type->kind == ELEMENT_FLOAT; i++) {
        double value = datum_get(datum, i);
        if (!isfinite(value))
            continue;
        gauge->size = MAX(gauge->size, fabs(value));
        if (sample && i < MOST_SAMPLED)
            g_array_append_val(sample, value);
    }
}

static int ascending(gconstpointer left, gconstpointer right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double find_step(GArray *sample)
{
    g_array_sort(sample, ascending);
    const double *values = (const double *)sample->data;
    double step = INFINITY;
    guint levels = 1;
    for (guint i = 1; i < sample->len; i++) {
        levels += values[i] > values[i - 1];
        step = values[i] > values[i - 1] ? MIN(step, values[i] - values[i - 1]) : step;
    }
    if (levels < FEWEST_LEVELS || values[sample->len - 1] - values[0] > step * MOST_LEVELS)
        return 0;
    for (guint i = 1; i < sample->len; i++)
        if (fabs(remainder(values[i] - values[i - 1], step)) > OFF_GRID * step)
            return 0;
    return step;
}

GArray *gauges_take(const GPtrArray *lists, bool is_quantized)
{
    GArray *gauges = g_array_new(FALSE, FALSE, sizeof(Gauge));
    for (guint at = 0; lists->len && at < ((const GPtrArray *)lists->pdata[0])->len; at++) {
        g_autoptr(GArray) sample = is_quantized ? g_array_new(FALSE, FALSE, sizeof(double)) : NULL;
        Gauge gauge = {0};
        FOR_EACH (const GPtrArray, outputs, lists)
            if (at < outputs->len)
                take_values(outputs->pdata[at], &gauge, sample);
        gauge.step = sample ? find_step(sample) : 0;
        g_array_append_val(gauges, gauge);
    }
    return gauges;
}
