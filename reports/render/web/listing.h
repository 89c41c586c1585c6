/* A long table, filtered, sorted and cut into pages as a view's query asks. */
#pragma once

#include "schema/base/json.h"

/* Takes `rows`, and yields {"rows", "count", "first", "last", "previous", "next", "sort", ...}.
 *
 * The query's `q` is a part of a row's "name". `sort` names a member: text sorts upwards and
 * numbers downwards, unless `reverse` is given. Without it the heaviest "weight" comes first.
 * Rows with a "share" get a "bar" for it. */
json_t *listing_new(json_t *rows, const json_t *query, guint page_size);

/* Takes `rows`, and yields {"rows", "more"} for the first few. */
json_t *listing_first(json_t *rows, guint count);
