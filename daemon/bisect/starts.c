#include "daemon/bisect/starts.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/hunt.h"
#include "daemon/bisect/results.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/evidence.h"

static Evidence *start_at(const Hunt *hunt, const char *hash, const Case *item)
{
    Evidence *evidence = failure_start(hunt->failure, hunt_tally(hunt, hash, item).example);
    evidence->tries = work_state(hunt->work, item)->tries;
    if (evidence->tries > 1) {
        g_autofree char *once = evidence->message;
        evidence->message = g_strconcat(hunt->failure.check ? "" : "now and then ", once, NULL);
    }
    return evidence;
}

static bool trace_back(const Hunt *hunt, const GPtrArray *cases, int failing, int below,
                       GError **error);

/* An earlier job's clean result, and nothing but failures today: the machine has changed. */
static bool is_outage(const Hunt *hunt, const char *hash, const Case *item, GError **error)
{
    Tally tally = hunt_tally(hunt, hash, item);
    if (!tally.was_absent || tally.absent > 1 || work_state(hunt->work, item)->tries > 1)
        return false;
    g_autofree char *failure = case_result_failure(tally.example);
    g_autofree char *cause =
        g_strconcat("it ran before, but now ", failure ? failure : "its output is empty", NULL);
    work_give_up(hunt->work, item, hash, cause);
    results_keep(hunt->work, hash, item, tally.example, error);
    return true;
}

/* The cases fail at `position` too, which was taken for clean. */
static bool go_further_back(const Hunt *hunt, const GPtrArray *cases, int position, GError **error)
{
    const char *hash = branch_hash(hunt->work->branch, position);
    if (cases->len == 0 || !hunt_learn_rates(hunt, hash, cases, error))
        return cases->len == 0;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GError) problem = NULL;
        if (!is_outage(hunt, hash, item, &problem))
            g_ptr_array_add(open, item);
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
    return trace_back(hunt, open, position, position, error);
}

static bool conclude_start(const Question *question, Range range, bool unfinished,
                           const GPtrArray *cases, GError **error)
{
    const Hunt *hunt = question->data;
    const char *good = range_good(range);
    if (!work_build_alike(hunt->work, good, range_bad(range), error) ||
        !hunt_clear(hunt, good, cases, error))
        return false;
    g_autoptr(GPtrArray) misled = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        if (hunt_presence(hunt, good, item) == PRESENCE_SHOWN) {
            g_ptr_array_add(misled, item);
            continue;
        }
        Evidence *start = start_at(hunt, range_bad(range), item);
        search_conclude(question, range, unfinished, start);
        start->proven &= hunt_is_cleared(hunt, good, item);
    }
    return go_further_back(hunt, misled, range.low, error);
}

/* The latest end of this failure in the case, or NOWHERE. Nothing before it can be the cause. */
static int last_end(const Hunt *hunt, const Case *item)
{
    g_autoptr(GPtrArray) evidence = work_evidence(hunt->work, item, hunt->head);
    int position = NOWHERE;
    FOR_EACH (const Evidence, end, evidence)
        if (end->is_end && failure_is_of(hunt->failure, end))
            position = end->position;
    return position;
}

/* Where the same failure started in another case. A new or renamed case may well share that. */
static int last_shared_start(const Hunt *hunt, int below)
{
    int position = NOWHERE;
    FOR_EACH (const Evidence, start, hunt->work->known) {
        int good = branch_position(hunt->work->branch, start->good);
        if (!start->is_end && start->state != FINDING_FIXED &&
            failure_is_of(hunt->failure, start) && good < below)
            position = MAX(position, good);
    }
    return position;
}

/* Where to look under `below`, once the case's own earlier revision has turned out not to be
 * clean. The steps back double. A rewritten branch has no judged revision left, but starts
 * somewhere. */
static int further_back(const Hunt *hunt, const Case *item, int below)
{
    const Work *work = hunt->work;
    if (work->origin != ORIGIN_BRANCH)
        return work->floor < below ? work->floor : NOWHERE;
    int far = work_judged_before(work, item, MAX(2 * below - hunt->head, 0) + 1);
    int judged = far != NOWHERE ? far : work_judged_after(work, item, NOWHERE);
    if (judged != NOWHERE && judged < below)
        return judged;
    int rewritten = branch_rewritten_at(work->branch, work->store);
    return rewritten < below ? rewritten : NOWHERE;
}

static bool starts_in(const Evidence *evidence, const Case *item, int position)
{
    return !evidence->is_end && evidence->position == position &&
           evidence_is_of(evidence, CASE_KEY(item));
}

/* The start that this hunt is to replace, or NULL. */
static const Evidence *find_retired(const Hunt *hunt, const Case *item)
{
    FOR_EACH (const Evidence, retired, hunt->work->retired)
        if (failure_is_of(hunt->failure, retired) && starts_in(retired, item, hunt->head))
            return retired;
    return NULL;
}

/* The next revision under `below` that may be clean, or NOWHERE. */
static int next_candidate(const Hunt *hunt, const Case *item, int below)
{
    int earlier = work_earlier(hunt->work, item, hunt->head);
    const Evidence *retired = find_retired(hunt, item);
    if (retired)
        earlier = MAX(earlier, branch_position(hunt->work->branch, retired->good));
    if (earlier >= below && failure_is_lost_output(hunt->failure))
        return NOWHERE;
    int likely = earlier < below ? earlier : last_shared_start(hunt, below);
    int candidate =
        MAX(likely != NOWHERE ? likely : further_back(hunt, item, below), last_end(hunt, item));
    return candidate < below ? candidate : NOWHERE;
}

static bool stands_on_branch(const Hunt *hunt, const Case *item)
{
    g_autoptr(GPtrArray) all =
        store_case_evidence(hunt->work->store, ORIGIN_BRANCH, CASE_KEY(item));
    FOR_EACH (const Evidence, start, all)
        if (!start->is_end && evidence_stands(start) && failure_is_of(hunt->failure, start))
            return true;
    return false;
}

/* Off the branch, a failure is no news if the base has it. Where the base cannot tell, it would be
 * news on the branch, unless it is known there. */
static void conclude_off_branch(const Hunt *hunt, const Case *item)
{
    Work *work = hunt->work;
    const char *base = branch_hash(work->branch, work->floor);
    const char *head = branch_hash(work->branch, hunt->head);
    if (hunt_presence(hunt, base, item) == PRESENCE_SHOWN || stands_on_branch(hunt, item)) {
        work_say(work, "%s on %s fails at both revisions", item->pipeline, item->model);
        return;
    }
    Evidence *evidence = start_at(hunt, head, item);
    evidence_set_range(evidence, base, head);
    g_ptr_array_add(hunt->found, evidence);
}

/* No revision is known to be without it. Then an empty output is just what the compiler gives, and
 * a revision on the way to the head may be older than the model. */
static void conclude_without_commit(const Hunt *hunt, const Case *item)
{
    if (failure_is_lost_output(hunt->failure) ||
        (hunt->head != hunt->work->head && !find_retired(hunt, item)))
        return;
    if (hunt->work->origin != ORIGIN_BRANCH) {
        conclude_off_branch(hunt, item);
        return;
    }
    const char *head = branch_hash(hunt->work->branch, hunt->head);
    Evidence *evidence = start_at(hunt, head, item);
    evidence_set_range(evidence, NULL, head);
    g_ptr_array_add(hunt->found, evidence);
}

static bool trace_from(const Hunt *hunt, const GPtrArray *cases, int failing, int candidate,
                       GError **error)
{
    Work *work = hunt->work;
    const char *hash = branch_hash(work->branch, candidate);
    Question question = hunt_question(hunt, conclude_start);
    if (!hunt_visit(hunt, hash, cases, error))
        return false;
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    g_autoptr(GPtrArray) clean = g_ptr_array_new();
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    GPtrArray *const by_presence[] = {
        [PRESENCE_UNKNOWN] = unknown, [PRESENCE_ABSENT] = clean, [PRESENCE_SHOWN] = shown};
    FOR_EACH (Case, item, cases)
        g_ptr_array_add(by_presence[hunt_presence(hunt, hash, item)], item);
    return search_range(&question, (Range){work->branch, candidate, failing}, clean, error) &&
           go_further_back(hunt, shown, candidate, error) &&
           trace_back(hunt, unknown, failing, candidate, error);
}

/* The cases fail at `failing`, and nothing from `below` up to there is known to be clean. */
static bool trace_back(const Hunt *hunt, const GPtrArray *cases, int failing, int below,
                       GError **error)
{
    g_autoptr(GPtrArray) open = list_borrow(cases);
    while (open->len > 0) {
        int candidate = next_candidate(hunt, open->pdata[0], below);
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        MOVE_IF(Case, item, open, alike, next_candidate(hunt, item, below) == candidate);
        if (candidate != NOWHERE && !trace_from(hunt, alike, failing, candidate, error))
            return false;
        FOR_EACH (const Case, item, alike)
            if (candidate == NOWHERE)
                conclude_without_commit(hunt, item);
    }
    return true;
}

static bool find_start(Work *work, Failure failure, int position, const GPtrArray *cases,
                       GError **error)
{
    g_autoptr(GPtrArray) found = evidence_list_new();
    Hunt hunt = {.work = work, .failure = failure, .head = position, .found = found};
    const char *hash = branch_hash(work->branch, position);
    FOR_EACH (const Case, item, cases) {
        const Evidence *retired = find_retired(&hunt, item);
        work_state(work, item)->tries = retired ? retired->tries : 1;
    }
    if (!hunt_learn_rates(&hunt, hash, cases, error))
        return false;
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        guint shown = hunt_tally(&hunt, hash, item).shown;
        if (shown >= (find_retired(&hunt, item) ? 1 : FEWEST_SIGHTINGS))
            g_ptr_array_add(failing, item);
        else if (shown > 0)
            work_say(work, "%s on %s failed once, and then ran", item->pipeline, item->model);
    }
    if (!trace_back(&hunt, failing, position, position, error))
        return false;
    hunt_finish(&hunt, cases);
    return true;
}

static bool stands(const Work *work, const Case *item, int position, Failure failure)
{
    g_autoptr(GPtrArray) debts = work_debts(work, item, position);
    FOR_EACH (const Debt, debt, debts)
        if (failure_is_of(failure, debt->cause))
            return true;
    return false;
}

/* Many commands write no output at all, and are not to be tried again each night for that. */
static bool had_no_output(Work *work, const Case *item, int position)
{
    Hunt hunt = {work, {FINDING_FAILED_CHECK, OUTPUT_CHECK}, .head = position};
    int earlier = MAX(work_earlier(work, item, position), last_end(&hunt, item));
    g_autoptr(CaseResult) result =
        earlier == NOWHERE ? NULL : results_stored(work, branch_hash(work->branch, earlier), item);
    return earlier == NOWHERE || (result && result_is_empty(result));
}

/* One run may miss a crash that came and went before: on a commit that has left the branch, or
 * under the former name of a case that was renamed and edited at once. */
static bool may_still_crash(const Work *work, const Case *item)
{
    FOR_EACH (const Evidence, start, work->known)
        if (start->kind == FINDING_CRASH && start->tries > 1 && start->state != FINDING_FIXED &&
            (start->is_dormant
                 ? work_is_new(work, item)
                 : start->position == NOWHERE && evidence_is_of(start, CASE_KEY(item))))
            return true;
    return false;
}

/* What the case's runs have shown, and what is to be traced again whether they show it or not. */
static GArray *suspected_failures(Work *work, const Case *item, int position)
{
    const char *hash = branch_hash(work->branch, position);
    GArray *failures = failures_shown(results_first(work, hash, item));
    Hunt crash = {.work = work, .failure = {FINDING_CRASH, NULL}};
    Tally crashes = hunt_tally(&crash, hash, item);
    if (crashes.shown > 0 || crashes.is_unsteady || may_still_crash(work, item))
        g_array_append_val(failures, crash.failure);
    FOR_EACH (const Evidence, retired, work->retired)
        if (evidence_is_failure(retired) && starts_in(retired, item, position))
            g_array_append_vals(failures, (Failure[]){failure_of(retired)}, 1);
    return failures;
}

typedef struct {
    Failure failure;
    GPtrArray *cases;
} Suspicion;

static void suspicion_free(gpointer data)
{
    g_ptr_array_unref(((Suspicion *)data)->cases);
    g_free(data);
}

/* A crash goes first, since it keeps checks from being made. */
static void add_suspect(GPtrArray *suspicions, Failure failure, Case *item)
{
    Suspicion *own = NULL;
    FOR_EACH (Suspicion, suspicion, suspicions)
        if (g_strcmp0(suspicion->failure.check, failure.check) == 0)
            own = suspicion;
    if (!own) {
        own = g_memdup2(&(Suspicion){failure, g_ptr_array_new()}, sizeof *own);
        g_ptr_array_insert(suspicions, failure.check ? -1 : 0, own);
    }
    if (own->cases->len == 0 || own->cases->pdata[own->cases->len - 1] != item)
        g_ptr_array_add(own->cases, item);
}

bool starts_find(Work *work, int position, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) suspicions = g_ptr_array_new_with_free_func(suspicion_free);
    FOR_EACH (Case, item, cases) {
        if (!results_first(work, branch_hash(work->branch, position), item))
            continue;
        g_autoptr(GArray) failures = suspected_failures(work, item, position);
        for (guint i = 0; i < failures->len; i++) {
            Failure failure = g_array_index(failures, Failure, i);
            if (!(failure_is_lost_output(failure) && had_no_output(work, item, position)) &&
                !stands(work, item, position, failure))
                add_suspect(suspicions, failure, item);
        }
    }
    FOR_EACH (const Suspicion, suspicion, suspicions)
        if (!find_start(work, suspicion->failure, position, suspicion->cases, error))
            return false;
    return true;
}
