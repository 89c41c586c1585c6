#include "schema/job.h"

const char *const JOB_KINDS[] = {"run", "compare", "bisect", "reduce", NULL};
const char *const JOB_SOURCES[] = {"command",  "pull",      "api",  "push",
                                   "schedule", "follow_up", "idle", NULL};
const char *const JOB_STATES[] = {"queued", "running", "done", "failed", "cancelled", NULL};

void job_free(Job *job)
{
    g_free(job->schedule);
    g_free(job->base);
    g_free(job->head);
    g_strfreev(job->pipelines);
    g_free(job->progress);
    g_free(job->error);
    g_free(job);
}

bool job_has_ended(const Job *job)
{
    return job->state >= JOB_DONE;
}

ExitStatus job_exit_status(const Job *job, bool has_open_findings)
{
    if (has_open_findings)
        return EXIT_REGRESSION;
    if (job->state == JOB_DONE)
        return EXIT_CLEAN;
    return job->input_is_bad ? EXIT_BAD_INPUT : EXIT_INFRASTRUCTURE;
}

json_t *job_to_json(const Job *job)
{
    return json_pack("{sI ss ss ss so so so so so so so so so}", "id", (json_int_t)job->id, "kind",
                     JOB_KINDS[job->kind], "source", JOB_SOURCES[job->source], "state",
                     JOB_STATES[job->state], "schedule", json_text(job->schedule), "base",
                     json_text(job->base), "head", json_text(job->head), "pipelines",
                     json_from_words((const char *const *)job->pipelines), "pull",
                     job->pull ? json_integer(job->pull) : json_null(), "progress",
                     json_text(job->progress), "error", json_text(job->error), "created",
                     json_time(job->created), "finished", json_time(job->finished));
}
