/* The fewest models that between them run every function that any model runs.
 *
 * This is set cover, so the search may have to stop early. Its answer then still runs them all, and
 * holds no model that it could do without. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each of `needs` is one function's models: a GArray of rising guints below `model_count`, never
 * empty. Gives a flag for each model, to be freed. */
bool *selection_smallest(const GPtrArray *needs, guint model_count, bool *is_proven);
