/* Says which functions of two profiles are the same, so that work that only moved is no gain.
 *
 * Functions match by name. One that vanished and one that appeared match when their calls, cost and
 * caller say that it was renamed. Where a call vanished or appeared, and the caller gained or lost
 * what the callee lost or gained, that was inlining or splitting, and `before` is moved along. */
#pragma once

#include "schema/profile.h"

enum {
    BEFORE,
    AFTER,
    SIDES,
};

typedef struct Match {
    const ProfileFunction *functions[SIDES]; /* NULL on a side that did not run it */
    double before;                /* its cost, as if it had the shape that it has after */
    struct Match *callers[SIDES]; /* for which it works most, or NULL */
    bool is_dissolved; /* it is on one side only, and was all but wholly inlined or split off */
} Match;

typedef struct {
    const Profile *profiles[SIDES];
    GPtrArray *matches;
    Match **of_function[SIDES];
    guint *payers[SIDES]; /* for each frame, the one whose function's cost holds its instructions */
} Matching;

Matching *matching_new(const Profile *before, const Profile *after);
void matching_free(Matching *matching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

/* NULL for the root. */
Match *matching_at(const Matching *matching, int side, guint frame);
const char *match_name(const Match *match);
double match_gain(const Match *match);
