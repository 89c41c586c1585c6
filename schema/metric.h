/* The metrics, with the smallest change in each that is worth a finding. */
#pragma once

#include <stdbool.h>

#define INSTRUCTIONS "instructions"
#define WALL_TIME "wall_time"
#define CPU_TIME "cpu_time"
#define PEAK_MEMORY "peak_memory"
#define ALLOCATED_MEMORY "allocated_memory"
#define PAGE_FAULTS "page_faults"
/* Where the total of instructions leaves rows out: all of them, and those rows. */
#define PROCESS_INSTRUCTIONS "process_instructions"
#define OUTPUT_SIZE "output_size"
/* Of imports. It is the one metric in which higher is better. */
#define SCORE "score"
/* Before another metric's name: that of running the produced code. */
#define RUN_PREFIX "run_"
/* Of a family of models; see reports/judge/growth.h. */
#define GROWTH "growth"
#define QUADRATIC_MIN "quadratic_min"
#define QUADRATIC_MAX "quadratic_max"

typedef enum {
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_EXPONENT,
    UNIT_FRACTION,
} Unit;

typedef struct {
    const char *name;
    Unit unit;
    bool is_native;   /* taken from a run without counters */
    bool is_steady;   /* other load on the machine does not move it */
    double threshold; /* of the case's total, or of a linear exponent; 0: judged only on request */
    double floor;     /* in the metric's unit: below this a change never counts */
} Metric;

/* Never NULL: any other name is taken for a hardware event that the user chose. */
const Metric *metric_find(const char *name);
typedef enum {
    BETTER_UNKNOWN, /* which counts as lower */
    BETTER_LOWER,
    BETTER_HIGHER,
} Better;

/* At the end of a name, these settle it. */
#define HIGHER_IS_BETTER " (higher is better)"
#define LOWER_IS_BETTER " (lower is better)"

/* As far as its name tells: a rate or a score should be high, and a time or a size low. */
Better metric_better(const char *name);
/* Without its RUN_PREFIX. */
const char *metric_base(const char *name);
/* Whether it is time or memory, whose profiles are sampled and not counted. */
bool metric_is_sampled(const char *name);
/* A change in the metric, with the sign that makes it positive when it is for the worse. */
double metric_loss(const char *name, double change);
/* The metrics that passwatch knows by name, ended by one whose name is NULL. */
const Metric *metric_table(void);
