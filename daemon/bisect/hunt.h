/* A hunt: the search for where one failure starts or ends, in the cases that share it.
 *
 * A failure may come and go. One run that shows it proves that a revision has it, and as many clean
 * runs as its rate needs, the case's `tries`, show that one has not. */
#pragma once

#include "daemon/bisect/search.h"
#include "reports/judge/failure.h"

enum {
    FEWEST_SIGHTINGS = 2 /* that make a failure, so that one killed process raises no alarm */
};

typedef struct {
    Work *work;
    Failure failure;
    bool seeks_end;
    int head;         /* where the failure, or its absence, was first seen */
    GPtrArray *found; /* Evidence */
} Hunt;

/* How often the failure showed in the runs of a case at a revision. */
typedef struct {
    guint shown;
    guint absent;
    guint unknown;
    const CaseResult *example; /* the first that showed it */
    bool was_absent;           /* in a result of an earlier job */
    bool is_unsteady;          /* a run had to be repeated to be measured */
} Tally;

Tally hunt_tally(const Hunt *hunt, const char *hash, const Case *item);
Presence hunt_presence(const Hunt *hunt, const char *hash, const Case *item);

/* Each of these runs the cases at a revision until it knows enough. */

/* For a step of bisection. */
bool hunt_visit(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error);
/* For blaming the next commit, or calling the failure gone. */
bool hunt_clear(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error);
bool hunt_is_cleared(const Hunt *hunt, const char *hash, const Case *item);
/* For the `tries` of each case, which it raises. */
bool hunt_learn_rates(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error);

/* The question to bisect with; its `data` is the hunt. */
Question hunt_question(const Hunt *hunt, Conclude conclude);
/* Adds what it has found to the job's evidence. */
void hunt_finish(const Hunt *hunt, const GPtrArray *cases);
