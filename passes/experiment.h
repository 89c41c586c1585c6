/* What a case's produced code costs when one thing is changed. */
#pragma once

#include "passes/compile/plan.h"

#define EXPERIMENT_WITHOUT "without" /* the pass of that name is left out */
#define EXPERIMENT_KEEP "keep"       /* the output is kept under that name, and not run */
#define EXPERIMENT_KEPT "kept"       /* that output is run, once, by this revision's runner */

/* `cost` is in instructions. */
bool experiment_run(const Plan *plan, const char *kind, const char *name, double *cost,
                    GError **error);
