/* What each range with a step changed, kept for when its commits are gone. */
#pragma once

#include "schema/patch.h"
#include "schema/store/store.h"

/* `good` may be NULL in each. */
void store_set_patch(Store *store, const char *good, const char *bad, const Patch *patch);
/* Adds it to a table of patches, if one is kept. */
void store_read_patch(Store *store, const char *good, const char *bad, GHashTable *table);
