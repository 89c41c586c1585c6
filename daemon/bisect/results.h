/* What a job has measured of each case at each revision.
 *
 * A first result may be a stored one, and can only raise a suspicion. Repeats and tries are taken
 * by this job, and only they can confirm one. */
#pragma once

#include "daemon/bisect/work.h"
#include "reports/judge/failure.h"

/* Loads each case's first result. One that is missing is stored: as a copy from a revision with the
 * same artifacts, or else measured. At the head, one that fails is measured again. */
bool results_take_first(Work *work, const char *hash, const GPtrArray *cases, GError **error);
bool results_has_first(const Work *work, const char *hash, const Case *item);
/* NULL when it was not taken, or the revision does not build. */
const CaseResult *results_first(const Work *work, const char *hash, const Case *item);
/* The same, but only if the compiler finished. */
const CaseResult *results_figures(const Work *work, const char *hash, const Case *item);
/* One that finished, from the store alone; or NULL. */
CaseResult *results_stored(const Work *work, const char *hash, const Case *item);

/* Measures until each case has `counted` and `native` repeats, or has been given up. A kind of
 * repeat that its state has no doubt about is left out. */
bool results_repeat(Work *work, const char *hash, const GPtrArray *cases, guint counted,
                    guint native, GError **error);
/* NULL before the first. */
const CaseResult *results_repeats(const Work *work, const char *hash, const Case *item);
/* How many the case has of each kind that is in doubt. */
guint results_count_repeats(const Work *work, const char *hash, const Case *item);
void results_drop_repeats(Work *work, const char *hash, const Case *item);
/* Stores the repeats as runs, inside the caller's transaction. */
void results_store_repeats(Work *work);

/* How often a failure showed in the runs of a case at a revision. */
typedef struct {
    guint shown;
    guint absent;
    guint unknown;
    const CaseResult *example; /* the first that showed it */
    bool was_absent;           /* in a result of an earlier job */
    bool is_unsteady;          /* a run had to be repeated to be measured */
} Tally;

Tally results_tally(const Work *work, const char *hash, const Case *item, Failure failure);
/* Runs each case natively `count` times more, or up to its first crash. With `checks` it runs once,
 * and is checked. */
bool results_try(Work *work, const char *hash, const GPtrArray *cases, bool checks, guint count,
                 GError **error);
/* Stores one of them as the revision's latest result. */
bool results_keep(Work *work, const char *hash, const Case *item, const CaseResult *result,
                  GError **error);
