/* What people decided. */
#pragma once

#include "schema/store/store.h"
#include "schema/told.h"

/* Accepts the finding as it stands, or with a NULL `reason` takes that back. */
void store_add_decision(Store *store, gint64 finding, const char *reason);
/* The latest Decision on each finding, oldest first. */
GPtrArray *store_decisions(Store *store);
