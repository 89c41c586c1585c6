/* The changes in a history that cannot be measured again, by the one set of rules that `detect` and
 * `import` share. Steps of a threshold count, and so do small steps and ramps once they add up. */
#pragma once

#include "reports/judge/watch.h"
#include "schema/branch.h"
#include "schema/finding.h"

/* One series, with a value at each of its places. */
typedef struct {
    const char *pass; /* interned, as is the metric */
    const char *metric;
    guint count;
    const int *places; /* rising */
    const double *values;
    const double *totals; /* of its case at each place, by which a pass is weighed; or NULL */
    bool is_cut_off;      /* these are only the end of its history */
} Curve;

typedef struct {
    const char *pass;
    const char *metric;
    FindingKind kind;
    int low, high; /* places. A drift starts at the change before it */
    double before;
    double after;
    double total;
    double threshold;
    double margin;
    bool leads; /* neither a pass nor a change in instructions explains it */
} Shift;

/* Brings the curve's Shifts among `shifts` up to date, and renews its watch. `shifts` are those of
 * all series of its case: search counts before times, and passes before their total. Yields the
 * first place that it has judged. */
int detector_search(const Curve *curve, GArray *shifts, Watch *watch);
/* The order in which the series of a case are searched. */
int detector_turn(const char *pass, const char *metric);
