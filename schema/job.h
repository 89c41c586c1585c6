/* A job: one piece of work in the queue. */
#pragma once

#include "schema/base/error.h"
#include "schema/base/json.h"

typedef struct Store Store;

typedef enum {
    JOB_RUN,     /* `head`, or with `base` every Nth revision from there */
    JOB_COMPARE, /* `base` with `head`; or, for a command without one, the working tree */
    JOB_BISECT,  /* goes on with bisections that ran out of time */
    JOB_REDUCE,  /* the model of `finding` */
} JobKind;

/* Who asked. The first is the most urgent. */
typedef enum {
    SOURCE_COMMAND,
    SOURCE_PULL,
    SOURCE_API,
    SOURCE_PUSH,
    SOURCE_SCHEDULE,
    SOURCE_FOLLOW_UP,
    SOURCE_IDLE,
} JobSource;

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
} JobState;

extern const char *const JOB_KINDS[];
extern const char *const JOB_SOURCES[];
extern const char *const JOB_STATES[];

typedef struct {
    gint64 id;
    JobKind kind;
    JobSource source;
    JobState state;
    char *schedule;
    char *base;
    char *head;      /* NULL: the branch's tip. Both become hashes when the job starts */
    GStrv pipelines; /* NULL or empty: all */
    int every;
    int pull;         /* the pull request's number, or 0 */
    gint64 finding;   /* that a comparison is to find fixed, or that is reduced; or 0 */
    bool is_unmerged; /* a comparison takes its two revisions as they are */
    /* These two are not stored. */
    Store *findings; /* that has that finding, if not the job's own */
    bool is_at_desk; /* its head is a working tree or a folder */
    char *progress;
    char *error;
    bool input_is_bad; /* the error is the user's to mend, not the infrastructure's */
    gint64 created;
    gint64 finished;
} Job;

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
bool job_has_ended(const Job *job);
/* Of a job that has ended. A regression counts even where other cases have no verdict. */
ExitStatus job_exit_status(const Job *job, bool has_open_findings);
json_t *job_to_json(const Job *job);
