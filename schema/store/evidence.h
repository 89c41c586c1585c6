/* Stored evidence. Each list holds what stands, in the order of history. */
#pragma once

#include "schema/evidence.h"
#include "schema/store/store.h"

void store_add_evidence(Store *store, Evidence *evidence);
void store_retire_evidence(Store *store, const Evidence *evidence);
void store_follow_evidence(Store *store, gint64 id, const char *hash);
/* Its range cannot be narrowed any more. */
void store_finish_evidence(Store *store, const Evidence *evidence);
/* Says whether the case is out of the config. */
void store_set_dormant(Store *store, const char *pipeline, const char *model, bool is_dormant);

GPtrArray *store_branch_evidence(Store *store);
/* Of one case, on every machine. */
GPtrArray *store_case_evidence(Store *store, FindingOrigin origin, SeriesKey key);
/* The keys of the imported cases that have ever failed. */
GHashTable *store_imported_failures(Store *store);
/* Of a side run or a comparison: what ends at one of `hashes` and, unless it is NULL, starts at
 * `good`. */
GPtrArray *store_side_evidence(Store *store, FindingOrigin origin, const char *const *hashes,
                               const char *good);
GPtrArray *store_finding_evidence(Store *store, gint64 finding);

/* The branch's or the imported findings that new evidence can bear on, and those that are not
 * settled, as ids (gint64). Adds their evidence, and the new, to `evidence`. */
GArray *store_unsettled(Store *store, FindingOrigin origin, GPtrArray *evidence);
/* The id of the branch's latest evidence whose bisection ran out of time, or 0. */
gint64 store_last_unfinished(Store *store);
bool store_has_new_evidence(Store *store, FindingOrigin origin);
void store_link_evidence(Store *store, const Evidence *evidence, gint64 finding);
void store_age_evidence(Store *store, FindingOrigin origin);
