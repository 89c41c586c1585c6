/* The last coverage that was taken of each pipeline. */
#pragma once

#include "schema/base/json.h"
#include "schema/store/store.h"

/* Replaces the pipeline's entry. `coverage` is one element of the list below. */
void store_set_coverage(Store *store, const json_t *coverage);
/* By pipeline: [{"pipeline", "revision" (null for tools as installed), "created",
 * "operators": {"present": [], "missing": []}, "passes": {"changing": [], "idle": []},
 * "models" (their number), and perhaps "functions" (passes/coverage/functions.h), which have a
 * "revision" and "created" of their own}] */
json_t *store_coverage(Store *store);
/* One pipeline's entry, or NULL. */
json_t *store_coverage_of(Store *store, const char *pipeline);
