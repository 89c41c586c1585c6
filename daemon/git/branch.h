/* The watched branch is its tip's first parents, but for what the store remembers better: a merge
 * that took the old tip as its second parent, or commits that a shallow clone has cut off. */
#pragma once

#include "daemon/git/history.h"
#include "schema/branch.h"
#include "schema/store/store.h"

/* The watched branch at `tip`. Stores the positions that have changed. */
Branch *branch_follow(History *history, Store *store, const char *tip, GError **error);
/* As much of the stored branch as `hash` holds, and then the way to it. */
Branch *branch_towards(History *history, Store *store, const char *hash);
/* Stores every position from those that are stored to this one, in the caller's transaction. */
void branch_place(const Branch *branch, Store *store, int position);
/* Where a history that was rewritten before anything judged starts to differ, or NOWHERE. */
int branch_rewritten_at(const Branch *branch, Store *store);
