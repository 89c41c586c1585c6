/* One job at work: what it has built and measured so far.
 *
 * A look is a case's stored result at a revision, which can only raise a suspicion. Repeats are
 * measured by this job, and only they can confirm one. */
#pragma once

#include "daemon/build/builder.h"
#include "daemon/cases/cases.h"
#include "schema/finding.h"
#include "schema/job.h"
#include "schema/result.h"

typedef struct {
    const Config *config;
    Store *store;
    Job *job;
    Repository *repository;
    Builder builder;
    char *recipe;
    char *machine;
    GPtrArray *cases;
    GHashTable *revisions; /* hash -> what is known of it */
    FindingOrigin origin;
    GPtrArray *found;   /* findings that are yet to be recorded */
    GString *trouble;   /* why some cases have no verdict */
    guint series_count; /* in the revision that is being judged */
    gint64 deadline;    /* of bisection, on the monotonic clock; 0 until that starts */
    bool has_advanced;  /* it has built or stored something that a restart would find */
} Work;

bool work_open(Work *work, const Config *config, Store *store, Job *job, GError **error);
void work_close(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_close)

/* Says what the job is doing, on standard error and in its row. */
G_GNUC_PRINTF(2, 3) void work_say(Work *work, const char *format, ...);
/* Leaves a case without a verdict. The job goes on, and fails at its end. */
void work_give_up(Work *work, Case *item, const char *hash, const char *cause);
/* Fails with ERROR_INTERRUPTED when a more urgent job waits. */
bool work_may_go_on(Work *work, GError **error);
/* Keeps a finding, merged with one of the same kind and range. Takes `finding`. */
void work_add_finding(Work *work, Finding *finding);
/* Drops what is in memory of every revision. */
void work_forget(Work *work);

/* Builds unless the artifacts are kept, or this job has seen the build fail. */
const Build *work_build(Work *work, const char *hash, GError **error);
const Build *work_rebuild(Work *work, const char *hash, GError **error);
/* Why the revision did not build in this job, or NULL. */
const char *work_build_failure(Work *work, const char *hash);

/* Loads each case's look. One that is missing is stored: as a copy from a revision with the same
 * artifacts, or else measured. */
bool work_look(Work *work, const char *hash, const GPtrArray *cases, GError **error);
/* A stored, sound look, without measuring; or NULL. */
CaseResult *work_stored_look(Work *work, const char *hash, const Case *item);
/* NULL when the case was not looked at, or the revision does not build. */
const CaseResult *work_result(Work *work, const char *hash, const Case *item);

/* The case's steps (passes/compile/steps.h), from a run that is not measured. */
GPtrArray *work_trace(Work *work, const char *hash, const Case *item, GError **error);

/* Measures each case until it has `wanted` repeats, or has failed. */
bool work_repeat(Work *work, const char *hash, const GPtrArray *cases, guint wanted,
                 GError **error);
/* NULL before the first. */
const CaseResult *work_repeats(Work *work, const char *hash, const Case *item);
void work_drop_repeats(Work *work, const char *hash, const Case *item);
/* Stores the repeats as runs, inside the caller's transaction. */
void work_store_repeats(Work *work);
