/* The job queue. */
#pragma once

#include "schema/job.h"
#include "schema/store/results.h"
#include "schema/verdict.h"

/* Yields the new job's id, or that of a queued job which asks for the same. */
gint64 store_add_job(Store *store, const Job *job);
Job *store_job(Store *store, gint64 id);
/* The queued and running jobs, most urgent first. */
GPtrArray *store_live_jobs(Store *store);
/* Newest first. `state` may be NULL. */
GPtrArray *store_jobs(Store *store, const char *state, Page page);
Job *store_last_job_of_schedule(Store *store, const char *schedule);
Job *store_last_job_of_source(Store *store, JobSource source);
Job *store_last_job_of_pull(Store *store, int pull);
gint64 store_count_jobs(Store *store, JobState state);

/* A change of state that is not legal is an error of the store. `problem` may be NULL. */
bool store_move_job(Store *store, gint64 id, JobState state, const GError *problem);
/* Keeps the job's base and head, so that it resumes with the same revisions. */
void store_aim_job(Store *store, const Job *job);
void store_set_verdict(Store *store, gint64 id, const Verdict *verdict);
/* NULL for a job that came to none. */
Verdict *store_job_verdict(Store *store, gint64 id);
void store_set_progress(Store *store, gint64 id, const char *progress);

/* False when this webhook delivery was seen before. */
bool store_add_hook_delivery(Store *store, const char *id);
