/* The findings that should exist, from the history, the evidence and people's decisions.
 *
 * It is the only place where a finding gets its state. It is pure, so the order in which
 * evidence came cannot change what is open in the end. What was concluded before only keeps a
 * finding as it is while a rewriting or a bisection hides its evidence. */
#pragma once

#include "schema/evidence.h"

/* Of one origin. It may leave out findings that were settled before the oldest new evidence, each
 * with all its evidence. */
typedef struct {
    GPtrArray *evidence;  /* all that stands, in the order of history */
    GPtrArray *findings;  /* as they were last stored; they lend their ids */
    GHashTable *departed; /* the hashes of those findings that have left the history */
    GHashTable *patches;
    GPtrArray *decisions; /* the latest on each finding of any origin, oldest first */
} Facts;

typedef struct {
    Finding *finding;           /* its id is 0 if it is new */
    const Finding *known;       /* as it was, or NULL */
    GPtrArray *evidence;        /* that it follows from */
    const Decision *acceptance; /* that applies to it, or NULL */
    /* Evidence after this revision can neither change it nor depend on it. NULL while it can. */
    const char *settled_at;
} Conclusion;

/* A Conclusion for each finding that should exist, and for each known one that should not. They
 * point into `facts`. */
GPtrArray *reconcile(const Facts *facts);
