#include "schema/metric.h"

#include <string.h>

/* docs/verdicts.md gives the reason for each threshold and floor. */
static const Metric METRICS[] = {
    {INSTRUCTIONS, UNIT_COUNT, .is_steady = true, .threshold = 0.004, .floor = 5000},
    {PROCESS_INSTRUCTIONS, UNIT_COUNT, .is_steady = true, .threshold = 0.05, .floor = 5000},
    {GROWTH, UNIT_EXPONENT, .is_steady = true, .threshold = 0.25},
    {CPU_TIME, UNIT_SECONDS, .is_native = true, .threshold = 0.05, .floor = 0.005},
    {WALL_TIME, UNIT_SECONDS, .is_native = true, .threshold = 0.10, .floor = 0.010},
    {RUN_PREFIX INSTRUCTIONS, UNIT_COUNT, .is_steady = true, .threshold = 0.004, .floor = 5000},
    {RUN_PREFIX CPU_TIME, UNIT_SECONDS, .is_native = true, .threshold = 0.05, .floor = 0.005},
    {RUN_PREFIX WALL_TIME, UNIT_SECONDS, .is_native = true, .threshold = 0.10, .floor = 0.010},
    {PEAK_MEMORY, UNIT_BYTES, .is_native = true, .is_steady = true, .threshold = 0.05,
     .floor = 4 << 20},
    {RUN_PREFIX PEAK_MEMORY, UNIT_BYTES, .is_native = true, .is_steady = true, .threshold = 0.05,
     .floor = 4 << 20},
    {OUTPUT_SIZE, UNIT_BYTES, .is_native = true, .is_steady = true, .threshold = 0.02,
     .floor = 256},
    {QUADRATIC_MIN, UNIT_FRACTION, .is_steady = true},
    {QUADRATIC_MAX, UNIT_FRACTION, .is_steady = true},
    {.name = "cycles"},
    {.name = "branch_misses"},
    {.name = "cache_misses"},
    {.name = NULL},
};

const Metric *metric_find(const char *name)
{
    const Metric *metric = METRICS;
    while (metric->name && strcmp(metric->name, name) != 0)
        metric++;
    return metric;
}

double metric_loss(const char *name, double change)
{
    return strcmp(name, SCORE) == 0 ? -change : change;
}

const Metric *metric_table(void)
{
    return METRICS;
}
