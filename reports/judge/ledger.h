/* The books of a branch: which improvement paid off which slowdown, and how much of a case's
 * change has a finding. Both take the branch's findings in the order of its history. */
#pragma once

#include "schema/finding.h"

/* Maps each slowdown or drift that was paid off to the improvement that did it. */
GHashTable *ledger_settle(const GPtrArray *findings);

/* Takes what `findings` explain out of one case's `changes`. Yields the total and the largest
 * passes of the first metric in which `thresholds` or more are left, or nothing. */
GPtrArray *ledger_unexplained(const GPtrArray *findings, const GPtrArray *changes,
                              double thresholds);
