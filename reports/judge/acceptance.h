/* Which acceptance covers a finding.
 *
 * An acceptance is of a change and a cost. It follows the change wherever that lands, for every
 * case, but it covers no more than was accepted, and the change only once on one line. */
#pragma once

#include "reports/judge/line.h"

typedef struct {
    const GPtrArray *decisions;
    const GPtrArray *landed; /* Told: those on the same line */
    const Commits *commits;
} Acceptances;

/* Sets the state of a finding of which something is left, with its reason and its decision. */
void acceptance_apply(const Acceptances *acceptances, Told *told);
