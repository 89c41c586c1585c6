/* The findings with their steps. */
#pragma once

#include "schema/series_key.h"
#include "schema/store/findings.h"
#include "schema/told.h"

/* NULL when there is no such finding. */
Told *store_told(Store *store, gint64 finding);
/* The finding with the range that was measured. A gate's shows its head and where that left the
 * base, but its figures are those of the base and the merge. NULL when there is none. */
Finding *store_finding_as_measured(Store *store, gint64 finding);
/* Oldest first. */
GPtrArray *store_all_told(Store *store, const FindingFilter *filter);
/* Gives a new finding its id. */
void store_save_told(Store *store, Told *told);
/* Changes whenever an unfinished range of the branch does; 0 when there is none. */
gint64 store_unfinished_ranges(Store *store);
/* The keys, with their machines, of the imported cases that a finding says have failed. */
GHashTable *store_imported_failures(Store *store);
