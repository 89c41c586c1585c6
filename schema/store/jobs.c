#include "schema/store/jobs.h"

#include "schema/base/error.h"
#include "schema/finding.h"
#include "schema/store/query.h"

enum {
    KEPT_JOBS = 10000
};

gint64 store_add_job(Store *store, const Job *job)
{
    g_autoptr(json_t) names = json_from_words((const char *const *)job->pipelines);
    g_autofree char *pipelines = json_to_text(names);
    const char *kind = JOB_KINDS[job->kind];
    const char *source = JOB_SOURCES[job->source];
    query_integer(store, "forget_jobs", "n", KEPT_JOBS);
    /* A command's job belongs to that command's process, so it is never shared. */
    gint64 twin = job->source == SOURCE_COMMAND
                      ? 0
                      : query_integer(store, "queued_twin", "ssssssnn", kind, source, job->schedule,
                                      job->base, job->head, pipelines, job->pull, job->is_unmerged);
    return twin ? twin
                : query_integer(store, "add_job", "ssnssssnnin", kind, source, -(int)job->source,
                                job->schedule, job->base, job->head, pipelines, job->every,
                                job->pull, job->finding, job->is_unmerged);
}

Job *store_job(Store *store, gint64 id)
{
    sqlite3_stmt *row = query_rows(store, "job", "i", id);
    if (!query_next(store, row))
        return NULL;
    g_autoptr(json_t) pipelines = json_loads(column_text(row, 6), 0, NULL);
    Job job = {.id = id,
               .kind = name_index(JOB_KINDS, column_text(row, 0)),
               .source = name_index(JOB_SOURCES, column_text(row, 1)),
               .state = name_index(JOB_STATES, column_text(row, 2)),
               .schedule = column_copy(row, 3),
               .base = column_copy(row, 4),
               .head = column_copy(row, 5),
               .pipelines = json_to_words(pipelines),
               .every = sqlite3_column_int(row, 7),
               .pull = sqlite3_column_int(row, 8),
               .progress = column_copy(row, 9),
               .error = column_copy(row, 10),
               .input_is_bad = sqlite3_column_int(row, 11),
               .created = sqlite3_column_int64(row, 12),
               .finished = sqlite3_column_int64(row, 13),
               .finding = sqlite3_column_int64(row, 14),
               .is_unmerged = sqlite3_column_int(row, 15)};
    sqlite3_reset(row);
    return g_memdup2(&job, sizeof job);
}

static GPtrArray *read_jobs(Store *store, sqlite3_stmt *ids)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    while (query_next(store, ids)) {
        Job *job = store_job(store, sqlite3_column_int64(ids, 0));
        if (job)
            g_ptr_array_add(jobs, job);
    }
    return jobs;
}

GPtrArray *store_live_jobs(Store *store)
{
    return read_jobs(store, query_rows(store, "live_jobs", ""));
}

GPtrArray *store_jobs(Store *store, const char *state, Page page)
{
    return read_jobs(store, query_rows(store, "jobs", "snn", state, page.limit, page.offset));
}

Job *store_last_job_of_schedule(Store *store, const char *schedule)
{
    return store_job(store, query_integer(store, "last_job_of_schedule", "s", schedule));
}

Job *store_last_job_of_source(Store *store, JobSource source)
{
    return store_job(store, query_integer(store, "last_job_of_source", "s", JOB_SOURCES[source]));
}

Job *store_last_job_of_pull(Store *store, int pull)
{
    return store_job(store, query_integer(store, "last_job_of_pull", "n", pull));
}

gint64 store_count_jobs(Store *store, JobState state)
{
    return query_integer(store, "count_jobs", "s", JOB_STATES[state]);
}

bool store_move_job(Store *store, gint64 id, JobState state, const GError *problem)
{
    return query_integer(store, "move_job", "issn", id, JOB_STATES[state],
                         problem ? problem->message : NULL, error_is(problem, ERROR_INPUT));
}

void store_aim_job(Store *store, const Job *job)
{
    query_integer(store, "aim_job", "iss", job->id, job->base, job->head);
}

void store_set_verdict(Store *store, gint64 id, const Verdict *verdict)
{
    g_autoptr(json_t) json = verdict_to_json(verdict);
    g_autofree char *text = json_to_text(json);
    query_integer(store, "set_verdict", "is", id, text);
}

Verdict *store_job_verdict(Store *store, gint64 id)
{
    g_autofree char *text = query_text(store, "job_verdict", "i", id);
    g_autoptr(json_t) json = text ? json_loads(text, 0, NULL) : NULL;
    return verdict_from_json(json);
}

void store_set_progress(Store *store, gint64 id, const char *progress)
{
    query_integer(store, "set_progress", "is", id, progress);
}

bool store_add_hook_delivery(Store *store, const char *id)
{
    query_integer(store, "forget_hooks", "");
    return query_integer(store, "add_hook", "s", id);
}
