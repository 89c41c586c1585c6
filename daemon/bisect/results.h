/* What a job has measured of each case at each revision.
 *
 * A first result may be a stored one, and can only raise a suspicion. Repeats (repeats.h) and tries
 * (hunt.h) are taken by this job, and only they can confirm one. */
#pragma once

#include "daemon/bisect/work.h"
#include "reports/judge/failure.h"

enum {
    /* Layout 0 is the first result's, which must not vouch for its own suspicion. */
    CHECKED_REPEAT = 1,
    FIRST_UNCHECKED_REPEAT = 2,
};

typedef struct {
    GPtrArray *checked;   /* CaseResult: each run that made the checks. They own `first` */
    GPtrArray *unchecked; /* the others that are of no use for their figures */
    const CaseResult *first;
    bool is_stored; /* `first` is from an earlier job */
    CaseResult *repeats;
    char *artifacts; /* the digest of those that were repeated */
    guint layouts;   /* that the repeats have used up */
    guint setbacks;  /* in a row */
    bool has_run;    /* to its end, between the setbacks or before them */
    bool has_new_repeats;
} Results;

Results *results_of(const Work *work, const char *hash, const Case *item);
/* Whether the compiler finished, and was counted as the case asks. */
bool result_is_whole(const CaseResult *result, const Case *item);
/* Counts a run that is not. Yields whether it is time to give up. */
bool results_count_setback(Results *results, const CaseResult *setback);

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
/* Stores `result` as the revision's latest result. */
bool results_keep(Work *work, const char *hash, const Case *item, const CaseResult *result,
                  GError **error);
