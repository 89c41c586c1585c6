/* The questions "where did it start to fail?" and "where did that end?", for cases.
 *
 * A failure may come and go. One sighting shows that a revision has it, and as many clean runs as
 * its rate needs show that one has not. */
#pragma once

#include "daemon/bisect/work.h"

/* Both need the cases' first results at `position`. */

/* Adds evidence for each failure that the evidence still holds there, but that is gone. */
bool failures_find_ends(Work *work, int position, const GPtrArray *cases, GError **error);
/* Adds evidence for each failure that has shown there, and that the evidence lacks. */
bool failures_find_starts(Work *work, int position, const GPtrArray *cases, GError **error);
