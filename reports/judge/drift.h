/* How much of a case's change over a long range has no evidence of its own. */
#pragma once

#include "schema/evidence.h"

enum {
    DRIFT_THRESHOLDS = 4 /* more than a few changes that each came close to the threshold */
};

/* Takes out of one case's `changes` what its `evidence` in the range explains, and adds what was
 * `carried` into the range. Yields the total and the largest passes of the first metric in which
 * `thresholds` or more are left, or nothing. */
GPtrArray *drift_rows(const GPtrArray *evidence, const GPtrArray *changes, Drifted carried,
                      double thresholds);
/* The same for the total of the carried metric alone, as a fraction, however small. */
double drift_share(const GPtrArray *evidence, const GPtrArray *changes, Drifted carried);
