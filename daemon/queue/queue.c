#include "daemon/queue/queue.h"

#include "daemon/alerts/announce.h"
#include "daemon/build/locks.h"
#include "reports/render/text.h"
#include "schema/store/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

enum {
    RESERVE_BYTES = 4 << 20,
    POLLS_BEFORE_RETRY = 3,
    RECENT_JOBS = 500, /* more than come while one group is in a merge queue */
};

Job *queue_next(const Config *config, Store *store)
{
    g_autoptr(GPtrArray) jobs = store_live_jobs(store);
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job->source != SOURCE_COMMAND || lock_is_held(config, LOCK_JOBS + job->id))
            return g_ptr_array_steal_index(jobs, i);
        store_move_job(store, job->id, JOB_CANCELLED, NULL);
    }
    return NULL;
}

bool queue_move(const Config *config, Store *store, gint64 id, JobState state,
                const GError *problem)
{
    g_autoptr(GError) masked = problem ? g_error_copy(problem) : NULL;
    if (masked) {
        g_free(masked->message);
        masked->message = vault_mask(&config->vault, problem->message);
    }
    g_autoptr(Job) before = store_job(store, id);
    if (!before || job_has_ended(before) || !store_move_job(store, id, state, masked))
        return false;
    g_autoptr(Job) job = store_job(store, id);
    if (job && state != JOB_QUEUED)
        announce_job(config, store, job);
    return true;
}

void queue_say(const Config *config, Store *store, gint64 id, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *masked = vault_mask(&config->vault, raw);
    g_autofree char *line = text_one_line(masked);
    g_printerr("%s\n", line);
    store_set_progress(store, id, line);
}

gint64 queue_add_schedule(Store *store, const Schedule *schedule)
{
    return store_add_job(store, &(Job){.source = SOURCE_SCHEDULE,
                                       .schedule = schedule->name,
                                       .pipelines = schedule->pipelines});
}

gint64 queue_add_push(const Config *config, Store *store)
{
    return store_add_job(store,
                         &(Job){.source = SOURCE_PUSH, .pipelines = config->on_push.pipelines});
}

bool queue_may_retry(const Config *config, const Job *job)
{
    gint64 age = g_get_real_time() / G_USEC_PER_SEC - job->finished;
    return job->state == JOB_FAILED && (double)age >= POLLS_BEFORE_RETRY * config->poll;
}

static void supersede(const Config *config, Store *store, const Job *job)
{
    store_move_job(store, job->id, JOB_CANCELLED, NULL);
    announce_superseded(config, store, job);
}

static Job *find_merge_group(Store *store, const char *head)
{
    g_autoptr(GPtrArray) jobs = store_jobs(store, NULL, (Page){RECENT_JOBS, 0});
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job->source == SOURCE_PULL && !job->pull && g_strcmp0(job->head, head) == 0)
            return g_ptr_array_steal_index(jobs, i);
    }
    return NULL;
}

gint64 queue_add_merge_group(const Config *config, Store *store, const char *base, const char *head)
{
    g_autoptr(Job) last = find_merge_group(store, head);
    if (last && !queue_may_retry(config, last))
        return last->id;
    return store_add_job(store, &(Job){.kind = JOB_COMPARE,
                                       .source = SOURCE_PULL,
                                       .base = (char *)base,
                                       .head = (char *)head,
                                       .pipelines = config->on_pull_request.pipelines});
}

void queue_drop_merge_group(const Config *config, Store *store, const char *head)
{
    g_autoptr(Job) job = find_merge_group(store, head);
    if (job && !job_has_ended(job))
        supersede(config, store, job);
}

/* Notes the pull request's base, and yields whether it had another. A job keeps only the hash. */
static bool has_new_base(Store *store, const Pull *pull)
{
    g_autofree char *key = g_strdup_printf("base of pull %d", pull->number);
    g_autofree char *known = store_setting(store, key);
    if (g_strcmp0(known, pull->base) == 0)
        return false;
    store_set_setting(store, key, pull->base);
    return known;
}

gint64 queue_add_pull(const Config *config, Store *store, const Pull *pull, bool again)
{
    /* Only the forge knows the base; a person who asks again may name any. */
    bool has_moved = !again && has_new_base(store, pull);
    g_autoptr(Job) last = store_last_job_of_pull(store, pull->number);
    if (last && g_strcmp0(last->head, pull->head) == 0 && !has_moved &&
        !(job_has_ended(last) && (again || queue_may_retry(config, last))))
        return last->id;
    if (last && !job_has_ended(last))
        supersede(config, store, last);
    g_autofree char *base = g_strconcat("refs/heads/", pull->base, NULL);
    return store_add_job(store, &(Job){.kind = JOB_COMPARE,
                                       .source = SOURCE_PULL,
                                       .base = base,
                                       .head = (char *)pull->head,
                                       .pipelines = config->on_pull_request.pipelines,
                                       .pull = pull->number});
}

bool queue_hold_reserve(const Config *config, GError **error)
{
    g_autofree char *path = g_build_filename(config->state, "reserve", NULL);
    g_auto(Lock) file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int cause = file < 0 ? errno : posix_fallocate(file, 0, RESERVE_BYTES);
    return !cause || fail(error, ERROR_INFRASTRUCTURE, "cannot write in %s: %s", config->state,
                          g_strerror(cause));
}

void queue_release_reserve(const Config *config)
{
    g_autofree char *path = g_build_filename(config->state, "reserve", NULL);
    g_remove(path);
}
