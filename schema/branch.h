/* A branch: revisions in a row, each the parent of the next. Position 0 is the oldest. */
#pragma once

#include <glib.h>

/* The position of a revision that is not on the branch. */
#define NOWHERE (-1)

typedef struct {
    GPtrArray *hashes; /* NULL stands for a gap: commits that cannot be had */
    GHashTable *positions;
} Branch;

/* Takes `hashes`. */
Branch *branch_new(GPtrArray *hashes);
void branch_free(Branch *branch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branch, branch_free)

/* NOWHERE for NULL, and for a revision that is not on it. */
int branch_position(const Branch *branch, const char *hash);
/* NULL for a gap, and for NOWHERE. */
const char *branch_hash(const Branch *branch, int position);
int branch_tip(const Branch *branch);
/* Appends the hashes from `first` to `last`. */
void branch_copy_hashes(const Branch *branch, int first, int last, GPtrArray *hashes);
