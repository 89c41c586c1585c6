/* What jobs ask of the watched repository. Git answers in the product, and a model in the
 * simulator. Revisions are full hashes. Never ask inside a transaction. Once the process is told to
 * stop, every answer is empty, so check for that before storing what follows from one. */
#pragma once

#include "schema/patch.h"
#include "schema/profile.h"
#include "schema/revision.h"

typedef struct History History;

struct History {
    /* Brings the history up to date, and gives the branch's tip. */
    char *(*fetch)(History *history, GError **error);
    /* The hash for a name, whose commit is then kept through any force-push. */
    char *(*obtain)(History *history, const char *name, GError **error);
    /* The same for the working tree. */
    char *(*snapshot)(History *history, GError **error);

    /* The commit's own, also where a shallow clone lacks them. */
    GStrv (*parents)(History *history, const char *hash);
    /* NULL when there is none. */
    char *(*merge_base)(History *history, const char *one, const char *other);
    /* The commit and its first parents, oldest first, without what `known` (may be NULL) has. */
    GPtrArray *(*first_parents)(History *history, const char *hash, const char *known);
    /* A chain of parents from after `ancestor` to `hash`, oldest first, by first parents wherever
     * they lead there. Empty when it is no ancestor. */
    GPtrArray *(*path)(History *history, const char *ancestor, const char *hash);
    /* The oldest first parent of `tip` that `hash` has become in a rewritten history, or NULL. */
    char *(*counterpart)(History *history, const char *hash, const char *tip);

    /* A Revision for each commit that `bad` has and `good` lacks; for `bad` alone if `good` is
     * NULL. Empty when the history lacks them. */
    GPtrArray *(*between)(History *history, const char *good, const char *bad);
    /* NULL when it cannot be read now. */
    Patch *(*patch)(History *history, const char *good, const char *bad);
    /* The first parents after `from`, up to `to`, that change the source of `pass`. `sources` are
     * its paths, or NULL to have them found. */
    GStrv (*touching)(History *history, const char *from, const char *to, const char *pass,
                      GStrv sources);
    /* The same for those that change a function, as `to` has it. */
    GStrv (*rewriting)(History *history, const char *from, const char *to,
                       const FunctionSpan *function);
    /* The commits after `from`, up to `to` and by any parent, that take back a line of what `good`
     * to `bad` changed, newest first. NULL when that cannot be read now. */
    GStrv (*undoing)(History *history, const char *from, const char *to, const char *good,
                     const char *bad);
    /* A commit that is `head` merged into `base`, which is its first parent; `head` itself if it
     * has `base`. NULL where they conflict. */
    char *(*merge)(History *history, const char *base, const char *head);

    void (*free)(History *history);
};

static inline void history_free(History *history)
{
    history->free(history);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
