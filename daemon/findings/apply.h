/* Brings the stored findings into line with reconcile(). Nothing else writes one. */
#pragma once

#include "daemon/history/history.h"
#include "schema/finding.h"
#include "schema/store/store.h"

/* Which findings. The branch's and the imported ones need only their origin. */
typedef struct {
    FindingOrigin origin;
    /* Of a side run or a comparison: those that end at one of `hashes` and, unless it is NULL,
     * start at `good`; or else just the one `finding`. */
    const char *const *hashes;
    const char *good;
    gint64 finding;
} Scope;

/* Inside the caller's transaction. Yields each Finding that has new evidence or a new state. */
GPtrArray *findings_reconcile(Store *store, const Scope *scope);
/* Accepts the finding, or with a NULL `reason` takes that back, inside the caller's transaction. */
void findings_decide(Store *store, const Finding *finding, const char *reason);
/* Looks up the commits in the ranges that have moved, after that transaction. Without a `history`,
 * a range holds only its end. */
bool findings_list_commits(Store *store, History *history, GError **error);
