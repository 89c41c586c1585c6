/* The repeats that a job takes of a case at a revision, to confirm a change in cost. */
#pragma once

#include "daemon/bisect/work.h"

/* Measures until each case has `counted` and `native` repeats, or has been given up. A kind of
 * repeat that its state has no doubt about is left out. */
bool repeats_take(Work *work, const char *hash, const GPtrArray *cases, guint counted, guint native,
                  GError **error);
/* NULL before the first. */
const CaseResult *repeats_at(const Work *work, const char *hash, const Case *item);
/* How many the case has of each kind that is in doubt. */
guint repeats_count(const Work *work, const char *hash, const Case *item);
void repeats_drop(Work *work, const char *hash, const Case *item);
/* Stores them all as runs, inside the caller's transaction. */
void repeats_store(Work *work);
