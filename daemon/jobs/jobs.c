#include "daemon/jobs/jobs.h"

#include "daemon/coverage/refresh.h"
#include "daemon/git/branch.h"
#include "daemon/jobs/commits.h"
#include "daemon/jobs/fix.h"
#include "daemon/jobs/judge.h"
#include "daemon/jobs/verdict.h"
#include "probes/process/supervise.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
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
        ((job->base || is_comparison) && !obtain(history, &job->base, tip, error)))
        return NULL;
    store_aim_job(store, job);
    return store_check(store, error) ? g_steal_pointer(&tip) : NULL;
}

/* The two revisions that a gate measures. */
typedef struct {
    char *base;
    char *head;
    char *fork;  /* where the head left the base, or else the base */
    char *basis; /* as in Verdict */
} Gate;

static void describe_gate(const Job *job, const Gate *gate, Verdict *verdict)
{
    verdict->basis = g_strdup(gate->basis);
    if (!g_str_equal(gate->head, job->head) && !g_str_equal(gate->head, gate->base))
        verdict->merged = (Merged){g_strdup(gate->base), g_strdup(gate->head)};
}

/* Judges the heads from `first` on, every so many up to the scope's own, and closes the job. */
static bool perform(Work *work, Scope scope, int first, const Gate *gate, GError **error)
{
    g_auto(Commits) commits = commits_open(work);
    g_auto(Judging) judging = {0};
    g_autoptr(GPtrArray) news = findings_new();
    g_autoptr(Verdict) verdict = NULL;
    g_autoptr(GError) problem = NULL;
    int last = scope.head;
    int every = MAX(work->job->every, 1);
    for (int at = first; !problem && (at == first || scope.head < last); at += every) {
        scope.head = MIN(at, last);
        if (scope.head != last && !branch_hash(scope.branch, at))
            continue;
        if (first < last)
            work_say(work, "Revision %d of %d", (at - first) / every + 1,
                     (last - first + every - 1) / every + 1);
        judge(work, &commits, &scope, &judging, &problem);
        if (!judging.books)
            break;
        g_clear_pointer(&verdict, verdict_free);
        verdict = scope.head == NOWHERE ? NULL : verdict_of(work, judging.books);
        FOR_EACH (const Finding, finding, judging.news) {
            g_autofree char *headline = words_headline(finding);
            if (scope.head < last && finding_is_regression(finding))
                work_say(work, "#%" G_GINT64_FORMAT " is %s. %s", finding->id,
                         FINDING_STATES[finding->state], headline);
        }
        g_ptr_array_extend_and_steal(news, g_steal_pointer(&judging.news));
    }
    if (verdict && gate)
        describe_gate(work->job, gate, verdict);
    if (judging.books)
        verdict_close(work, &scope, judging.books, verdict, news, problem ? NULL : &problem);
    bool is_done = !problem;
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return is_done;
}

static bool is_child_of(History *history, const char *hash, const char *parent)
{
    g_auto(GStrv) parents = history->parents(history, hash);
    return g_strcmp0(parents[0], parent) == 0;
}

static void gate_clear(Gate *gate)
{
    g_free(gate->base);
    g_free(gate->head);
    g_free(gate->fork);
    g_free(gate->basis);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)

/* A gate judges the merge. At the desk, and where the two conflict, it judges what the head adds to
 * the revision at which it left the base. */
static bool aim_gate(const Job *job, History *history, Gate *gate, GError **error)
{
    bool merges = !job->is_unmerged && history->merge;
    g_autofree char *fork = merges ? history->merge_base(history, job->base, job->head) : NULL;
    g_autofree char *merged =
        fork && !job->is_at_desk ? history->merge(history, job->base, job->head) : NULL;
    if (!supervise_may_go_on(error))
        return false;
    if (!fork && job->source == SOURCE_PULL)
        return fail(error, ERROR_INFRASTRUCTURE,
                    SHORT_HASH " shares no history with its base; is the clone shallow?",
                    job->head);
    gate->fork = g_strdup(fork ? fork : job->base);
    gate->base = g_strdup(merged ? job->base : gate->fork);
    gate->head = g_strdup(merged ? merged : job->head);
    if (merges && !fork)
        gate->basis = g_strdup("The two share no history, so they were compared as they are");
    else if (!g_str_equal(gate->base, job->base))
        gate->basis = g_strdup_printf("%s was compared with their merge base " SHORT_HASH,
                                      job->is_at_desk ? "The base has moved on, so the working tree"
                                                      : "The head has conflicts, so it",
                                      fork);
    else if (g_str_equal(job->head, job->base))
        gate->basis = g_strdup("The head is the same as the base, so there is no change to judge");
    else if (g_str_equal(gate->head, gate->base))
        gate->basis = g_strdup("The base has the head already, so merging brings nothing. "
                               "--no-merge compares the two as they are");
    return true;
}

static bool compare(Work *work, GError **error)
{
    History *history = work->history;
    g_auto(Gate) gate = {0};
    if (!aim_gate(work->job, history, &gate, error))
        return false;
    g_autoptr(Branch) known = branch_towards(history, work->store, gate.base);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    branch_copy_hashes(known, 0, branch_tip(known), hashes);
    bool has_commits = !g_str_equal(gate.head, gate.base);
    bool is_one_commit = is_child_of(history, work->job->head, gate.fork);
    if (has_commits && !is_one_commit)
        g_ptr_array_add(hashes, NULL);
    if (has_commits)
        g_ptr_array_add(hashes, g_strdup(gate.head));
    /* Compared as they are, the head may be older than the base. */
    int twice = branch_position(known, gate.head);
    if (has_commits && twice != NOWHERE)
        g_clear_pointer(&hashes->pdata[twice], g_free);
    g_autoptr(Branch) branch = branch_new(hashes);
    Finding shown = {.good = gate.fork, .bad = work->job->head, .proven = is_one_commit};
    Scope scope = {ORIGIN_COMPARISON, branch, branch_tip(branch), branch_tip(known), &shown};
    return perform(work, scope, scope.head, &gate, error);
}

/* A commit off the branch is judged from where it left it. */
static bool run_aside(Work *work, const Branch *branch, GError **error)
{
    g_autoptr(Branch) own =
        branch_new(work->history->first_parents(work->history, work->job->head, NULL));
    int fork = branch_tip(own);
    while (fork >= 0 && branch_position(branch, branch_hash(own, fork)) == NOWHERE)
        fork--;
    if (fork < 0)
        return fail(error, ERROR_INPUT, SHORT_HASH " shares no history with the branch %s",
                    work->job->head, work->config->branch);
    return perform(work, (Scope){ORIGIN_SIDE, own, branch_tip(own), fork, NULL}, branch_tip(own),
                   NULL, error);
}

static bool run(Work *work, const char *tip, GError **error)
{
    const Job *job = work->job;
    g_autoptr(Branch) branch = branch_follow(work->history, work->store, tip, error);
    if (!branch || !load_renames(work, error))
        return false;
    int head = job->kind == JOB_BISECT ? NOWHERE : branch_position(branch, job->head);
    int first = job->base ? branch_position(branch, job->base) : head;
    if (job->base && (first == NOWHERE || head < first))
        return fail(error, ERROR_INPUT,
                    "a range has to run forwards along the first parents of the branch %s",
                    work->config->branch);
    if (head == NOWHERE && job->kind == JOB_RUN)
        return run_aside(work, branch, error);
    store_begin(work->store);
    if (head != NOWHERE) {
        branch_place(branch, work->store, first);
        branch_place(branch, work->store, head);
    }
    return store_commit(work->store, error) &&
           perform(work, (Scope){ORIGIN_BRANCH, branch, head, NOWHERE, NULL}, first, NULL, error);
}

bool jobs_perform(const Config *config, Store *store, Job *job, History *history,
                  Executor *executor, const char *tip, GError **error)
{
    g_auto(Work) work = {0};
    if (!work_open(&work, config, store, job, history, executor, error) ||
        (job->finding && !fix_narrow_cases(&work, error)) ||
        !(job->kind == JOB_COMPARE ? compare(&work, error) : run(&work, tip, error)))
        return false;
    if (job->schedule)
        coverage_refresh(&work);
    return true;
}
