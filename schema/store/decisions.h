/* What people decided, and the patches by which a decision finds its change again. */
#pragma once

#include "schema/evidence.h"
#include "schema/patch.h"
#include "schema/store/store.h"

/* Accepts the finding as it stands, or with a NULL `reason` takes that back. */
void store_add_decision(Store *store, gint64 finding, const char *reason);
/* The latest Decision on each finding, oldest first. */
GPtrArray *store_decisions(Store *store);

/* `good` may be NULL in both. */
void store_set_patch(Store *store, const char *good, const char *bad, const Patch *patch);
Patch *store_patch(Store *store, const char *good, const char *bad);
