/* The lists of what compiles read. Each distinct list, and each input in one state, is kept once.
 */
#pragma once

#include "schema/store/store.h"

/* Of a table from paths to states. Adds the list if it is new. 0 for NULL. */
gint64 store_input_list(Store *store, GHashTable *inputs);
/* That table again; empty for 0, and for a list that was pruned. */
GHashTable *store_inputs(Store *store, gint64 list);
/* The same as the gint64 id of each input, which is quicker for many lists that overlap. */
GArray *store_input_ids(Store *store, gint64 list);
bool store_input(Store *store, gint64 id, char **path, char **state);
/* Whether an input that both lists have changed between them. One that only one has is no change:
 * two revisions may read different files. A list that was pruned clashes with every other. */
bool store_input_lists_clash(Store *store, gint64 one, gint64 other);
/* Forgets the lists that have been out of date for months, and the inputs that only they had. Their
 * results stay. Not while a job runs, since the ids of inputs are used again. */
void store_prune_inputs(Store *store);
