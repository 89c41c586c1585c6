/* What people decide about findings, and the commits that each holds. */
#pragma once

#include "daemon/git/history.h"
#include "schema/finding.h"
#include "schema/store/store.h"

/* Accepts the finding, or with a NULL `reason` takes that back, inside the caller's transaction. */
void findings_decide(Store *store, const Finding *finding, const char *reason);
/* Looks up the commits in the ranges that have moved, after a transaction that has stored findings.
 * Without a `history`, a range holds only its end. */
bool findings_list_commits(Store *store, History *history, GError **error);
