/* A branch: revisions in a row, each the parent of the next. Position 0 is the root.
 *
 * The watched branch is its tip's first parents, but for what the store remembers better: a merge
 * that took the old tip as its second parent, or commits that a shallow clone has cut off. */
#pragma once

#include "daemon/history/history.h"
#include "schema/evidence.h"
#include "schema/store/store.h"

typedef struct {
    GPtrArray *hashes; /* NULL stands for a gap: commits that cannot be had */
    GHashTable *positions;
} Branch;

/* The commits after `low`, up to `high`. */
typedef struct {
    const Branch *branch;
    int low;
    int high;
} Range;

/* Takes `hashes`. */
Branch *branch_new(GPtrArray *hashes);
/* From `first` to `last`, with nothing between them that could be tried. */
Branch *branch_of_ends(History *history, const char *first, const char *last);
void branch_free(Branch *branch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branch, branch_free)

/* The watched branch at `tip`. Stores the positions that have changed. */
Branch *branch_follow(History *history, Store *store, const char *tip, GError **error);
/* Stores every position from those that are stored to this one, in the caller's transaction. */
void branch_place(const Branch *branch, Store *store, int position);
/* Where a history that was rewritten before anything judged starts to differ, or NOWHERE. */
int branch_rewritten_at(const Branch *branch, Store *store);

/* NOWHERE for NULL, and for a revision that is not on it. */
int branch_position(const Branch *branch, const char *hash);
const char *branch_hash(const Branch *branch, int position);
int branch_tip(const Branch *branch);

const char *range_good(Range range);
const char *range_bad(Range range);
