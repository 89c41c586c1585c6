/* Two points of one case, set against each other in one metric. */
#pragma once

#include "reports/judge/compare.h"
#include "reports/judge/want.h"

typedef struct {
    const Line *line;
    Track *track;
    const Rows *rows;
    const Point *low, *high;
    const Take *before, *after; /* of the latest sitting that they share, or else their levels */
    guint runs;                 /* on each side in that sitting; 0 without one */
    bool is_own;                /* it is this job's */
} Pair;

typedef enum {
    RIGOUR_MEANS, /* for a change that is known already */
    RIGOUR_GUIDE, /* enough to choose a half in bisection */
    RIGOUR_ALARM, /* enough to tell people */
} Rigour;

/* Both points have to have the metric. */
Pair pair_of(const Line *line, Track *track, const Rows *rows, const Point *low, const Point *high);
/* The rows of compare_metric(), less the passes that hardly moved. */
GPtrArray *pair_compare(const Pair *pair, Rigour rigour);
/* The change in each of the first `width` rows, positive for the worse. In row 0, what no pass has.
 */
void pair_deltas(const Pair *pair, double *deltas, guint width);
/* The standard error of the total's change, from all repeats of the case; 0 without any. */
double pair_error(const Pair *pair);
/* The smallest change in the total that counts; 0 unless the metric has a threshold and its rows
 * add up. */
double pair_threshold(const Pair *pair);

/* Whether more repeats may be taken. */
bool pair_may_repeat(const Pair *pair);
Want pair_next_round(const Pair *pair);
/* Whether one job built both, so that a toolchain which changed unseen is not taken for a commit.
 */
bool pair_is_built_alike(const Line *line, int low, int high);
