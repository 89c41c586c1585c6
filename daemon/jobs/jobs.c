#include "daemon/jobs/jobs.h"

#include "daemon/coverage/refresh.h"
#include "daemon/jobs/fix.h"
#include "daemon/jobs/gate.h"
#include "daemon/jobs/run.h"
#include "schema/store/evidence.h"
#include "schema/store/jobs.h"

static bool obtain(History *history, char **name, const char *otherwise, GError **error)
{
    char *hash = history->obtain(history, *name ? *name : otherwise, error);
    if (!hash)
        return false;
    g_free(*name);
    *name = hash;
    return true;
}

/* What will land is what the head adds to the point where it left the base. That holds for a pull
 * request, and wherever the base is on the branch and has moved on. */
static bool aim_at_merge_base(Job *job, History *history, const char *tip, GError **error)
{
    g_autofree char *fork = history->merge_base(history, job->base, job->head);
    if (!fork)
        return job->source != SOURCE_PULL ||
               fail(error, ERROR_INFRASTRUCTURE,
                    SHORT_HASH " shares no history with its base; is the clone shallow?",
                    job->head);
    g_autofree char *with_tip = history->merge_base(history, job->base, tip);
    bool has_diverged = !g_str_equal(fork, job->head) && g_strcmp0(with_tip, job->base) == 0;
    if (job->source == SOURCE_PULL || has_diverged) {
        g_free(job->base);
        job->base = g_steal_pointer(&fork);
    }
    return true;
}

/* A CI job's checkout has no branch, and a comparison needs none: its base stands for the tip. */
static char *fetch_tip(const Job *job, History *history, GError **error)
{
    g_autoptr(GError) problem = NULL;
    char *tip = history->fetch(history, &problem);
    if (!tip && job->kind == JOB_COMPARE && job->base && error_is(problem, ERROR_INPUT))
        return history->obtain(history, job->base, error);
    if (!tip)
        g_propagate_error(error, g_steal_pointer(&problem));
    return tip;
}

char *jobs_aim(Store *store, Job *job, History *history, GError **error)
{
    g_autofree char *tip = fetch_tip(job, history, error);
    bool is_comparison = job->kind == JOB_COMPARE;
    job->is_at_desk = is_comparison && job->source == SOURCE_COMMAND && !job->head;
    if (!tip || (job->is_at_desk && !(job->head = history->snapshot(history, error))) ||
        !obtain(history, &job->head, tip, error) ||
        ((job->base || is_comparison) && !obtain(history, &job->base, tip, error)) ||
        (is_comparison && !aim_at_merge_base(job, history, tip, error)))
        return NULL;
    if (job->finding)
        job->sought = store_finding_evidence(store, job->finding);
    store_aim_job(store, job);
    return store_check(store, error) ? g_steal_pointer(&tip) : NULL;
}

static bool perform_once(Work *work, const char *tip, GError **error)
{
    if (work->job->kind == JOB_COMPARE)
        return gate_compare(work, error);
    g_autoptr(Branch) branch = branch_follow(work->history, work->store, tip, error);
    if (!branch)
        return false;
    if (work->job->kind == JOB_BISECT)
        return run_resume(work, branch, error);
    bool is_on_branch = work->job->base || branch_position(branch, work->job->head) != NOWHERE;
    return is_on_branch ? run_branch(work, branch, error) : gate_run_side(work, branch, error);
}

bool jobs_perform(const Config *config, Store *store, Job *job, History *history,
                  Executor *executor, const char *tip, GError **error)
{
    g_auto(Work) work = {0};
    if (!work_open(&work, config, store, job, history, executor, error) ||
        (job->finding && !fix_narrow_cases(&work, error)))
        return false;
    /* A case that falls back to another counter source has to be judged again from the start. */
    for (;;) {
        g_autoptr(GError) problem = NULL;
        work.has_fallen_back = false;
        if (perform_once(&work, tip, &problem)) {
            if (job->schedule)
                coverage_refresh(&work);
            return true;
        }
        if (!work.has_fallen_back) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
}
