#include "daemon/engine/worker.h"

#include "daemon/build/home.h"
#include "daemon/build/locks.h"
#include "daemon/executors/cluster_executor.h"
#include "daemon/executors/local.h"
#include "daemon/executors/slurm/batch.h"
#include "daemon/git/git_history.h"
#include "daemon/jobs/jobs.h"
#include "daemon/queue/queue.h"
#include "daemon/reduce/reduce.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/store/inputs.h"
#include "schema/store/jobs.h"
#include "schema/store/told.h"

/* With the worker's lock in hand, any job marked as running is one whose worker died. */
static bool claim(const Config *config, Store *store, gint64 id)
{
    g_autoptr(GPtrArray) jobs = store_live_jobs(store);
    FOR_EACH (const Job, job, jobs)
        if (job->state == JOB_RUNNING)
            store_move_job(store, job->id, JOB_QUEUED, NULL);
    return queue_move(config, store, id, JOB_RUNNING, NULL);
}

typedef struct {
    Store *store;
    gint64 job;
} Progress;

static void note_progress(gpointer data, const char *text)
{
    const Progress *progress = data;
    store_set_progress(progress->store, progress->job, text);
}

/* The names are resolved first, so that a wrong one does not wait for a machine. */
static bool perform(const Config *config, Store *store, Job *job, GError **error)
{
    g_autoptr(Repository) repository = repository_new(config, error);
    Narrator narrator = {note_progress, &(Progress){store, job->id}};
    if (repository && job->kind == JOB_REDUCE)
        return reduce_as_job((ReduceOrder){config, repository, .seconds = config->reduce_budget,
                                           .narrator = narrator},
                             store, job->finding, error);
    g_autoptr(History) history = repository ? git_history_new(repository) : NULL;
    g_autofree char *tip = history ? jobs_aim(store, job, history, error) : NULL;
    if (!tip)
        return false;
    home_guard_against(repository, job->base);
    home_guard_against(repository, job->head);
    g_autoptr(Executor) executor = config->slurm.is_on
                                       ? cluster_executor_new(config, repository, store, job, error)
                                       : local_executor_new(config, repository, job->id, error);
    lock_narrate(narrator);
    bool is_done = executor && jobs_perform(config, store, job, history, executor, tip, error);
    lock_narrate((Narrator){0});
    return is_done;
}

/* `unfinished` is from before the job. A follow-up that got nowhere is not followed up. */
static bool finish(const Config *config, Store *store, const Job *job, gint64 unfinished,
                   const GError *problem, GError **error)
{
    bool goes_on_later =
        problem && (error_is(problem, ERROR_INTERRUPTED) || !supervise_may_go_on(NULL));
    store_check(store, NULL);
    store_roll_back(store);
    if (problem)
        queue_release_reserve(config);
    store_begin(store);
    if (goes_on_later)
        queue_move(config, store, job->id, JOB_QUEUED, NULL);
    else
        queue_move(config, store, job->id, problem ? JOB_FAILED : JOB_DONE, problem);
    if (!problem)
        store_prune_inputs(store);
    gint64 left = store_unfinished_ranges(store);
    if (!problem && left && job->kind != JOB_REDUCE &&
        (job->kind != JOB_BISECT || left != unfinished))
        store_add_job(store, &(Job){.kind = JOB_BISECT, .source = SOURCE_FOLLOW_UP});
    return store_commit(store, error);
}

bool worker_run(const Config *config, gint64 id, GError **error)
{
    g_auto(Lock) lock = lock_try(config, LOCK_WORKER, error);
    g_autoptr(Store) store = lock >= 0 ? config_open_store(config, error) : NULL;
    if (!store)
        return !*error;
    store_begin(store);
    g_autoptr(Job) job = claim(config, store, id) ? store_job(store, id) : NULL;
    if (!store_commit(store, error) || !job)
        return !*error;
    g_autoptr(GError) problem = NULL;
    gint64 unfinished = store_unfinished_ranges(store);
    if (queue_hold_reserve(config, &problem))
        perform(config, store, job, &problem);
    supervise_sweep();
    if (!finish(config, store, job, unfinished, problem, error))
        return false;
    /* Only a daemon comes back for a job that was stopped. */
    batches_tidy(config, store, job->source == SOURCE_COMMAND ? id : 0);
    return true;
}
