/* The evidence that a job has: what is stored, less what it has retired, and what it has found. */
#pragma once

#include "daemon/bisect/work.h"

/* Starts again from what is stored. Takes `known`. */
void work_know(Work *work, GPtrArray *known);
/* Takes `evidence`, which has its range. `item` is NULL for the build, here and below. */
void work_add_evidence(Work *work, const Case *item, Evidence *evidence);
void work_retire(Work *work, Evidence *evidence);
/* Whether it is of the build, or of a pipeline that the job runs. */
bool work_concerns(const Work *work, const Evidence *evidence);
/* The case's evidence up to `position`, in the order of history. */
GPtrArray *work_evidence(const Work *work, const Case *item, int position);
/* Its Debts that are unpaid there. */
GPtrArray *work_debts(const Work *work, const Case *item, int position);
/* The same for any list of evidence. */
GPtrArray *work_debts_of(const Work *work, const GPtrArray *evidence);
/* Whether any debt of it is unpaid in the end. */
bool work_is_unpaid(const Work *work, const Evidence *cause);
/* Where to put what the finding of this kind and range is to show besides its evidence. */
Finding *work_details(Work *work, FindingKind kind, const char *good, const char *bad);

/* The nearest position on that side of `position` up to which the case's evidence is whole, or
 * NOWHERE. */
int work_judged_before(const Work *work, const Case *item, int position);
int work_judged_after(const Work *work, const Case *item, int position);
/* Whether the range of a stored slowdown or failure starts or ends at the revision. */
bool work_bounds_a_culprit(const Work *work, const char *hash);
/* Whether one of its ranges may still hold a culprit or a fix. */
bool work_has_unfinished(const Work *work, const Case *item);
/* Whether the case was never judged on the branch. */
bool work_is_new(const Work *work, const Case *item);
/* The earlier revision that the case is compared with: its last judged one, or for a new case the
 * branch's. */
int work_earlier(const Work *work, const Case *item, int position);
