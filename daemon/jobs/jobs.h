/* What each kind of job judges. The loop that does it is in judge.c. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/git/history.h"

/* Fetches, and replaces the job's names with hashes. Gives the branch's tip. */
char *jobs_aim(Store *store, Job *job, History *history, GError **error);
/* Does a job that has been aimed. Fails when it could not judge everything, even if it stored
 * findings on the way. */
bool jobs_perform(const Config *config, Store *store, Job *job, History *history,
                  Executor *executor, const char *tip, GError **error);
