/* The figures that every verdict has: how each pipeline's cases moved on the whole. */
#pragma once

#include "reports/judge/step.h"
#include "schema/verdict.h"

/* Adds a Mean for each pipeline and judged metric, over the cases that have figures both at the
 * head and at the revision that it is compared with. */
void tally_means(const GPtrArray *books, Verdict *verdict);
