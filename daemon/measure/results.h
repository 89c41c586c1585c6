/* The first result of each case at a revision, and the further runs that a failure needs. */
#pragma once

#include "daemon/measure/work.h"
#include "reports/judge/want.h"

/* How often a case has been run in a row without giving figures. Start with zeros. */
typedef struct {
    guint count;
    bool has_run; /* to its end, in between or before */
} Misses;

/* Counts such a run. Yields whether it is time to give up. */
bool misses_add(Misses *misses, const CaseResult *result);

/* The StoredResults of the case that hold today, oldest first. */
GPtrArray *results_stored(const Work *work, const char *hash, const Case *item);
/* For WANT_STORED and WANT_RESULT. A result that the store lacks is copied from a revision with the
 * same artifacts, or else measured. */
bool results_take(Work *work, const Want *want, GError **error);
/* For WANT_TRIES. */
bool results_try(Work *work, const Want *want, GError **error);
/* Forgets the points of each case whose terms have changed under the job. */
void results_drop_outdated(Work *work);
