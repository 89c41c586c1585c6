/* Holds the findings that users see against the books. */
#pragma once

#include "tests/simulator/trial.h"

/* The edits of the finding's kind that came in its range, and those that landed them again. */
Edits audit_causes(const World *world, const Finding *finding);
/* The case of a row; NONE if the config no longer has it. */
int audit_case(const World *world, const char *pipeline, const char *model, const char *machine);
/* The largest rise that the finding shows on one of the cases, in thresholds, in a row or in the
 * total of its metric. NAN if it shows none. */
double audit_shown(const World *world, const Finding *finding, guint cases, Row row, bool is_total);
/* Whether some of the cases may have drifted by so many thresholds beyond those edits. */
bool audit_may_drift(const Truth *truth, guint cases, double thresholds, Edits spoken_for);

/* That an open finding has a cause, which nobody has accepted. */
void audit_cause(Trial *trial, const Truth *truth, const Finding *finding);
/* Everything. Only once no bisection waits. */
void audit_findings(Trial *trial, const Truth *truth, const GPtrArray *findings);
