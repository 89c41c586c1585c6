#include "daemon/measure/work.h"

#include "daemon/build/site.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"

bool work_open(Work *work, const Config *config, Store *store, Job *job, History *history,
               Executor *executor, GError **error)
{
    *work = (Work){
        .config = config,
        .store = store,
        .job = job,
        .history = history,
        .executor = executor,
        .sitting = job->id << 32 | g_random_int_range(1, G_MAXINT32),
        .repeats = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .trouble = g_string_new(NULL),
    };
    if (!(work->cases = executor->find_cases(executor, job, error)))
        return false;
    store_begin(store);
    FOR_EACH (Case, item, work->cases)
        item->id = store_case_id(store, item->pipeline, item->model, item->definition);
    return store_commit(store, error);
}

void work_close(Work *work)
{
    if (!work->config)
        return;
    work_set_line(work, NULL);
    g_clear_pointer(&work->cases, g_ptr_array_unref);
    g_hash_table_unref(work->repeats);
    g_string_free(work->trouble, TRUE);
}

void work_set_line(Work *work, Line *line)
{
    g_hash_table_remove_all(work->repeats);
    g_clear_pointer(&work->line, line_free);
    work->line = line;
}

const char *work_hash(const Work *work, int position)
{
    return branch_hash(work->line->branch, position);
}

Terms work_terms(const Work *work, const Case *item)
{
    return (Terms){work->executor->machine, item->id, item->counters, item->toolchain};
}

GPtrArray *work_cases_of(const GPtrArray *tracks)
{
    GPtrArray *cases = g_ptr_array_sized_new(tracks->len);
    FOR_EACH (const Track, track, tracks)
        g_ptr_array_add(cases, track->item);
    return cases;
}

char *work_describe_trouble(const Work *work, int position, const char *cause)
{
    g_autofree char *site = site_path(work->config);
    bool is_not_kept = g_str_has_prefix(cause, "cannot start") && strstr(cause, site);
    return g_strdup_printf("at " SHORT_HASH ": %s%s", work_hash(work, position), cause,
                           is_not_kept ? "; is it among `build.artifacts`?" : "");
}

void work_give_up(const Work *work, Track *track, int position, const char *cause)
{
    if (!track->trouble)
        track->trouble = work_describe_trouble(work, position, cause);
}

bool work_may_go_on(Work *work, GError **error)
{
    g_autoptr(Job) next =
        work->has_advanced && !work->job->is_at_desk ? queue_next(work->config, work->store) : NULL;
    return !next || next->source >= work->job->source ||
           fail(error, ERROR_INTERRUPTED, "stepping aside for job %" G_GINT64_FORMAT, next->id);
}
