/* A patch: what the commits of a range changed, as marks that a rebase or a squash keeps. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *subject;     /* of its last commit */
    gint64 authorship; /* a mark of that commit's author, date of writing and subject */
    GArray *commits;   /* gint64, rising: a mark of each hash */
    GArray *lines;     /* gint64, rising: a mark of each added line, negated for a removed one */
} Patch;

Patch *patch_new(void);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Positive, and the same in every release. */
gint64 patch_mark(const char *text);
void patch_add_commit(Patch *patch, const char *hash);
/* Adds the lines of one unified diff. A line that only moves within its file leaves no mark. */
void patch_add_diff(Patch *patch, const char *diff);

/* In each of these, either patch may be NULL, and then the answer is no. */

bool patches_share_a_commit(const Patch *a, const Patch *b);
/* Whether most lines of the smaller one are in the other. */
bool patches_are_alike(const Patch *a, const Patch *b);
/* Whether `whole` has every line of `part`. */
bool patch_is_within(const Patch *part, const Patch *whole);
/* Whether `later` takes back any line of `earlier`. */
bool patch_touches(const Patch *later, const Patch *earlier);
/* The same for every line. */
bool patch_takes_back(const Patch *later, const Patch *earlier);
bool patch_says_revert(const Patch *later, const Patch *earlier);

/* A table of patches by range, which owns them. `good` may be NULL. */
GHashTable *patch_table_new(void);
void patch_table_put(GHashTable *table, const char *good, const char *bad, Patch *patch);
const Patch *patch_table_get(GHashTable *table, const char *good, const char *bad);
