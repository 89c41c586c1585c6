/* The ways in which a case can fail, and what one result says of each. */
#pragma once

#include "schema/checks.h"
#include "schema/evidence.h"

typedef struct {
    FindingKind kind;
    const char *check; /* for a failed check, its name; else NULL */
} Failure;

typedef enum {
    PRESENCE_UNKNOWN, /* the result cannot tell */
    PRESENCE_ABSENT,
    PRESENCE_SHOWN,
} Presence;

Presence failure_presence(Failure failure, const CaseResult *result);
/* Each Failure that the result shows. They point into it. */
GArray *failures_shown(const CaseResult *result);
Failure failure_of(const Evidence *evidence);
bool failure_is_lost_output(Failure failure);
bool failure_is_of(Failure failure, const Evidence *evidence);
/* A result without the size of an output is neither. */
bool result_is_empty(const CaseResult *result);
bool result_has_output(const CaseResult *result);

/* Evidence, still without a range, of a failure that `result` shows. */
Evidence *failure_start(Failure failure, const CaseResult *result);
/* The same for its end. */
Evidence *failure_end(Failure failure, const char *pipeline, const char *model);

/* The runs that a revision has to pass to be called free of a failure that showed `shown` times
 * in `runs`. */
guint failure_tries(guint shown, guint runs);
