/* One job at work: what it builds and measures with, and what it knows of each case. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/history/branch.h"
#include "schema/store/results.h"
#include "schema/verdict.h"

/* What the job knows of one case. */
typedef struct {
    char *terms;      /* the digest of its definition, toolchain, counter source and machine */
    bool is_compared; /* at the head */
    char *reason;     /* why it is not, or not wholly; else NULL */
    bool is_troubled; /* the infrastructure kept the job from judging it */
    /* While a range is searched: */
    bool doubts_counts;
    bool doubts_native;
    bool doubts_time;
    char *timed_pair; /* the two revisions whose times were last taken in turn */
    GPtrArray *noise; /* its stored repeats; NULL until they are needed */
    guint tries;      /* for the failure that is sought */
} CaseState;

typedef struct {
    const Config *config;
    Store *store;
    Job *job;
    History *history;
    Executor *executor;
    GPtrArray *cases;
    GHashTable *states;      /* Case -> CaseState */
    GHashTable *builds;      /* hash -> Build */
    GHashTable *results;     /* hash -> Case -> Results; see results.c */
    GHashTable *same_output; /* the Cases whose output is the same throughout the range at hand */

    FindingOrigin origin;
    const Branch *branch; /* the revisions that are judged */
    int floor;            /* off the branch, the position that they are judged from */
    int head;             /* the position that the verdict is about */
    GPtrArray *known;     /* the Evidence that is stored */
    GPtrArray *found;     /* and that which is yet to be */
    GPtrArray *retired;   /* of `known`, what is to be replaced */
    GHashTable *by_case;  /* the key of a case -> its Evidence that stands */
    GPtrArray *details;   /* Findings with nothing but a range and what is to be shown with it */

    Fix fix;
    GString *trouble;     /* what the infrastructure kept from being judged */
    guint series_count;   /* in the revision that is being judged */
    double deadline;      /* of bisection, on the executor's clock; 0 until that starts */
    bool has_no_budget;   /* findings have to be found again on a rewritten branch */
    bool has_narrowed;    /* a range, by a step of bisection */
    bool has_advanced;    /* it has built or stored something that a restart would find */
    bool has_fallen_back; /* a case has changed its counter source, and lost its results */
} Work;

/* `history` and `executor` have to outlive it. */
bool work_open(Work *work, const Config *config, Store *store, Job *job, History *history,
               Executor *executor, GError **error);
void work_close(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_close)
/* Makes `position` the head, with no verdict yet and nothing of other revisions in memory. */
void work_start_head(Work *work, int position);

CaseState *work_state(const Work *work, const Case *item);
/* After the case's counter source has changed. */
void work_renew_terms(Work *work, const Case *item);
/* A list of just this case. */
GPtrArray *only_case(Case *item);

/* Says what the job is doing, on standard error and in its row. */
G_GNUC_PRINTF(2, 3) void work_say(Work *work, const char *format, ...);
/* Notes why the case is not compared. The first reason stands. */
G_GNUC_PRINTF(3, 4) void work_leave_out(Work *work, const Case *item, const char *format, ...);
/* The same for a fault of the infrastructure. The job goes on, and fails at its end. */
void work_give_up(Work *work, const Case *item, const char *hash, const char *cause);
/* The same where the rest of the case can still be judged. */
void work_complain(Work *work, const Case *item, const char *hash, const char *cause);
/* Notes that the case has no figures at the revision, and yields whether no earlier job found so.
 */
bool work_is_first_try(const Work *work, const Case *item, const char *hash);
/* Fails with ERROR_INTERRUPTED when a more urgent job waits. */
bool work_may_go_on(Work *work, GError **error);
