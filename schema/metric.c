#include "schema/metric.h"

#include <glib.h>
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
    {ALLOCATED_MEMORY, UNIT_BYTES, .is_native = true, .is_steady = true, .threshold = 0.10,
     .floor = 4 << 20},
    {RUN_PREFIX ALLOCATED_MEMORY, UNIT_BYTES, .is_native = true, .is_steady = true,
     .threshold = 0.10, .floor = 4 << 20},
    {OUTPUT_SIZE, UNIT_BYTES, .is_native = true, .is_steady = true, .threshold = 0.02,
     .floor = 256},
    {QUADRATIC_MIN, UNIT_FRACTION, .is_steady = true},
    {QUADRATIC_MAX, UNIT_FRACTION, .is_steady = true},
    {PAGE_FAULTS, UNIT_COUNT, .is_native = true},
    {RUN_PREFIX PAGE_FAULTS, UNIT_COUNT, .is_native = true},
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

#define WORD(words) "(?<![a-z])(" words ")(?![a-z])"
#define TIMES "[nuµm]?s|[nuµm]?secs?|(nano|micro|milli)?seconds?|min(ute)?s?|h|hours?|cycles?"

#define RATE "(/ ?|" WORD("per") ".?)" WORD(TIMES)
#define GAIN                                                                                       \
    WORD("throughput|scores?|bandwidth|speedup|[kmgt]?flops|[fiqrt]ps|[kmg]bps|iops|ipc|[km]?hz")
#define DELAY WORD("times?|latency|duration|elapsed")
/* What follows a unit, and not a word in a path such as bench/min_heap or score.c. */
#define END "(?=$|[^\\w./-]|." WORD("mean|median|avg|average|min|max|total|p\\d+") "(?![\\w.]))"

/* The first that fits decides. */
static const struct {
    const char *pattern;
    Better better;
} SIGNS[] = {
    {"\\Q" HIGHER_IS_BETTER "\\E$", BETTER_HIGHER},
    {"\\Q" LOWER_IS_BETTER "\\E$", BETTER_LOWER},
    {WORD("errors?|faults?|misses|allocs?|allocations?|" TIMES) "[ _-]?" RATE END, BETTER_LOWER},
    {RATE END, BETTER_HIGHER},
    {DELAY ".*" GAIN, BETTER_UNKNOWN},
    {DELAY, BETTER_LOWER},
    {GAIN END "|throughput(?![\\w-]*[./])", BETTER_HIGHER},
    {RATE "|" GAIN, BETTER_UNKNOWN},
    {WORD("size|memory|rss|bytes|b|[kmg]i?b|instructions|misses|faults|allocs|" TIMES),
     BETTER_LOWER},
};

static Better read_signs(const char *name)
{
    static GRegex *signs[G_N_ELEMENTS(SIGNS)];
    static GRegex *hump;
    if (g_once_init_enter(&hump)) {
        for (guint i = 0; i < G_N_ELEMENTS(SIGNS); i++)
            signs[i] = g_regex_new(SIGNS[i].pattern, G_REGEX_CASELESS, 0, NULL);
        g_once_init_leave(&hump, g_regex_new("(?<=[a-z]{2})(?=[A-Z][a-z])", 0, 0, NULL));
    }
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *words = g_regex_replace_literal(hump, valid, -1, 0, " ", 0, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        if (g_regex_match(signs[i], words, 0, NULL))
            return SIGNS[i].better;
    return BETTER_UNKNOWN;
}

Better metric_better(const char *name)
{
    /* Judging asks for the same name many times in a row. */
    static _Thread_local struct {
        char name[64];
        Better better;
    } last;
    if (metric_find(name)->name)
        return BETTER_LOWER;
    if (strcmp(name, last.name) == 0)
        return last.better;
    Better better = read_signs(name);
    if (strlen(name) < sizeof last.name) {
        g_strlcpy(last.name, name, sizeof last.name);
        last.better = better;
    }
    return better;
}

const char *metric_base(const char *name)
{
    return g_str_has_prefix(name, RUN_PREFIX) ? name + strlen(RUN_PREFIX) : name;
}

bool metric_is_sampled(const char *name)
{
    return metric_find(name)->is_native && !g_str_equal(name, OUTPUT_SIZE);
}

double metric_loss(const char *name, double change)
{
    return metric_better(name) == BETTER_HIGHER ? -change : change;
}

const Metric *metric_table(void)
{
    return METRICS;
}
