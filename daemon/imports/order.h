/* The order of imported revisions: git's where it knows them, else by name, else as they came. */
#pragma once

#include "daemon/git/history.h"
#include "schema/store/store.h"

/* Stores the facts and positions of the documents' commits, and of those that git did not know at
 * an earlier import. */
bool order_place_commits(Store *store, History *history, const GPtrArray *documents,
                         GError **error);
/* Ranks the imported revisions that have no position, inside the caller's transaction. */
void order_rank_the_rest(Store *store);
