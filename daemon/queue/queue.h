/* The rules of the job queue. */
#pragma once

#include "daemon/alerts/forge.h"
#include "schema/job.h"

/* The job that should have the machine, be it queued or running; or NULL.
 * A command's job is cancelled here once that command is gone. */
Job *queue_next(const Config *config, Store *store);
/* Changes a job's state and stores the alerts for that, inside the caller's transaction.
 * False when the job has ended. `problem` may be NULL. */
bool queue_move(const Config *config, Store *store, gint64 id, JobState state,
                const GError *problem);

/* Says what a job is doing, on standard error and in its row. */
G_GNUC_PRINTF(4, 5)
void queue_say(const Config *config, Store *store, gint64 id, const char *format, ...);

gint64 queue_add_schedule(Store *store, const Schedule *schedule);
gint64 queue_add_push(const Config *config, Store *store);
/* Queues a comparison with the merge base, in place of any for an older head or base. Yields the
 * job, which is the earlier one when these have had their turn and `again` is false. */
gint64 queue_add_pull(const Config *config, Store *store, const Pull *pull, bool again);
/* The same for a group of GitHub's merge queue, whose job has no pull request's number. */
gint64 queue_add_merge_group(const Config *config, Store *store, const char *base,
                             const char *head);
void queue_drop_merge_group(const Config *config, Store *store, const char *head);
/* Whether an automatic job that ended like this is worth queuing again by now. */
bool queue_may_retry(const Config *config, const Job *job);

/* A little disk space is held back, so that a full disk can still be recorded and alerted. */
bool queue_hold_reserve(const Config *config, GError **error);
void queue_release_reserve(const Config *config);
