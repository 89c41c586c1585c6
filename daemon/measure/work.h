/* One job at work: what it builds and measures with, and the line that it is filling in. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/git/history.h"
#include "daemon/queue/queue.h"
#include "reports/judge/line.h"
#include "schema/store/results.h"

typedef struct {
    const Config *config;
    Store *store;
    Job *job;
    History *history;
    Executor *executor;
    GPtrArray *cases;
    gint64 sitting; /* the job's id in the upper half, and a mark of this process */

    Line *line;          /* each of its tracks has a Case for its `item` */
    GHashTable *repeats; /* Track -> what this job has taken on that line; see repeats.c */
    GString *trouble;    /* what the infrastructure kept from being judged */
    bool has_acted;      /* in this turn, it has added something to the line */
    bool has_advanced;   /* it has built or stored something that a restart would find */
} Work;

/* `history` and `executor` have to outlive it. */
bool work_open(Work *work, const Config *config, Store *store, Job *job, History *history,
               Executor *executor, GError **error);
void work_close(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_close)
/* Takes `line`, and forgets the one before. */
void work_set_line(Work *work, Line *line);

const char *work_hash(const Work *work, int position);
Terms work_terms(const Work *work, const Case *item);
/* The Case of each Track. */
GPtrArray *work_cases_of(const GPtrArray *tracks);

#define work_say(work, ...) queue_say((work)->config, (work)->store, (work)->job->id, __VA_ARGS__)
/* Why a case could not be measured at a revision, in words. */
char *work_describe_trouble(const Work *work, int position, const char *cause);
/* The job goes on without the case, and fails at its end. */
void work_give_up(const Work *work, Track *track, int position, const char *cause);
/* Fails with ERROR_INTERRUPTED when a more urgent job waits. */
bool work_may_go_on(Work *work, GError **error);
