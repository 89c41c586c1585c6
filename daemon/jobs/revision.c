#include "daemon/jobs/revision.h"

#include "daemon/bisect/broken.h"
#include "daemon/bisect/builds.h"
#include "daemon/bisect/costs.h"
#include "daemon/bisect/ends.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/bisect/starts.h"
#include "daemon/jobs/neighbours.h"
#include "daemon/jobs/record.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"

bool revision_compare(Work *work, Range range, const GPtrArray *cases, GPtrArray *compared,
                      GError **error)
{
    if (!results_take_first(work, range_bad(range), cases, error) ||
        !results_take_first(work, range_good(range), cases, error))
        return false;
    g_autoptr(GPtrArray) comparable = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (costs_are_comparable(work, range_good(range), range_bad(range), item))
            g_ptr_array_add(comparable, item);
    if (!costs_search(work, range, comparable, error))
        return false;
    FOR_EACH (Case, item, comparable)
        if (compared && !work_state(work, item)->is_troubled)
            g_ptr_array_add(compared, item);
    return true;
}

static bool judge_failures(Work *work, int position, const GPtrArray *cases, GError **error)
{
    const char *hash = branch_hash(work->branch, position);
    return results_take_first(work, hash, cases, error) && broken_judge(work, position, error) &&
           (work_build_failure(work, hash) ||
            (ends_find(work, position, cases, error) && starts_find(work, position, cases, error)));
}

/* A failure whose range holds the position may now get a narrower one, or have its start there.
 * Yields the position at which to trace it again. */
static int retire_failures_around(Work *work, int position, const Case *item)
{
    int later = NOWHERE;
    g_autoptr(GPtrArray) own = work_evidence(work, item, G_MAXINT);
    FOR_EACH (Evidence, evidence, own) {
        if (evidence_is_failure(evidence) && !evidence->is_end && evidence->position > position &&
            branch_position(work->branch, evidence->good) < position) {
            later = MAX(later, evidence->position);
            work_retire(work, evidence);
        }
    }
    return later;
}

static bool found_a_failure(const Work *work)
{
    FOR_EACH (const Evidence, evidence, work->found)
        if (evidence_is_failure(evidence))
            return true;
    return false;
}

/* A failure that starts or ends inside history that was judged as a whole has been undone later
 * in it: most likely by the next judged revision, and at the latest by the last. */
static bool judge_undoing(Work *work, int position, const GPtrArray *cases, GError **error)
{
    bool is_branch = work->origin == ORIGIN_BRANCH;
    int next = is_branch ? store_judged_after(work->store, position) : NOWHERE;
    int last = MAX(work->head, is_branch ? store_judged_before(work->store, G_MAXINT) : NOWHERE);
    if (work->head > position && (next == NOWHERE || work->head < next))
        next = work->head;
    return next == NOWHERE || (judge_failures(work, next, cases, error) &&
                               (last == next || judge_failures(work, last, cases, error)));
}

static bool judge_later_failures(Work *work, int position, const GPtrArray *cases, GError **error)
{
    if (found_a_failure(work) && !judge_undoing(work, position, cases, error))
        return false;
    FOR_EACH (Case, item, cases) {
        int first_seen = results_first(work, branch_hash(work->branch, position), item)
                             ? retire_failures_around(work, position, item)
                             : NOWHERE;
        g_autoptr(GPtrArray) only = only_case(item);
        if (first_seen != NOWHERE && !judge_failures(work, first_seen, only, error))
            return false;
    }
    return true;
}

static const Debt *find_failure(const GPtrArray *debts, const char *check)
{
    FOR_EACH (const Debt, debt, debts)
        if (!debt->row && g_strcmp0(debt->cause->check, check) == 0)
            return debt;
    return NULL;
}

/* A check that was made before and cannot be now leaves a part of the case unwatched. */
static void note_lost_checks(Work *work, const char *hash, const Case *item,
                             const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks) {
        if (!check_obstacle(check) ||
            !store_check_was_made(work->store, CASE_KEY(item), check->name))
            continue;
        g_autofree char *cause =
            g_strdup_printf("%s can no longer be checked: %s", check->name, check_obstacle(check));
        if (check->blames_machine)
            work_complain(work, item, hash, cause);
        else
            work_leave_out(work, item, "%s", cause);
    }
}

static void note_head(Work *work, const GPtrArray *cases)
{
    const char *hash = branch_hash(work->branch, work->head);
    FOR_EACH (const Case, item, cases) {
        const CaseResult *result = results_first(work, hash, item);
        g_autoptr(GPtrArray) debts =
            result && result->status == CASE_UNMEASURED ? work_debts(work, item, work->head) : NULL;
        if (!result)
            work_leave_out(work, item, SHORT_HASH " does not build", hash);
        else if (result->status == CASE_OK)
            note_lost_checks(work, hash, item, result);
        else if (!debts)
            work_leave_out(work, item, "the compiler fails on it at " SHORT_HASH, hash);
        else if (find_failure(debts, OUTPUT_CHECK))
            work_leave_out(work, item, "its output is empty at " SHORT_HASH, hash);
        else
            work_give_up(work, item, hash, result->message);
    }
}

/* Evidence on commits that have left the branch goes once the tip has been judged without them. */
static void retire_departed(Work *work, const GPtrArray *cases)
{
    const char *tip = branch_hash(work->branch, branch_tip(work->branch));
    g_autoptr(GHashTable) by_key = series_table_new(NULL);
    FOR_EACH (Case, item, cases)
        series_table_put(by_key, CASE_KEY(item), item);
    FOR_EACH (Evidence, evidence, work->known) {
        const Case *item = series_table_get(by_key, CASE_KEY(evidence));
        bool is_judged =
            item && !work_state(work, item)->is_troubled &&
            (evidence->kind == FINDING_CRASH ? results_first : results_figures)(work, tip, item);
        if (evidence->position == NOWHERE &&
            (is_judged || evidence->is_dormant || !*evidence->pipeline))
            work_retire(work, evidence);
    }
}

static bool finish(Work *work, int position, const GPtrArray *cases, const GArray *judged,
                   GError **error)
{
    bool is_built = !work_build_failure(work, branch_hash(work->branch, position));
    if (position == work->head)
        note_head(work, cases);
    if (work->origin != ORIGIN_BRANCH)
        return record_evidence(work, NULL, error);
    if (position == branch_tip(work->branch)) {
        retire_departed(work, cases);
        /* The judgements of departed commits go first, so that no kill can leave a judgement
         * without its evidence. */
        store_begin(work->store);
        FOR_EACH (const Case, item, cases)
            if (results_figures(work, branch_hash(work->branch, position), item))
                store_forget_departed(work->store, CASE_KEY(item));
        store_end(work->store);
    }
    if (!record_evidence(work, judged, error))
        return false;
    if (is_built && position == work->head)
        store_mark_judged(work->store, branch_hash(work->branch, position));
    return store_check(work->store, error);
}

/* The last revision before the latest crash, empty output or broken build that leaves the case
 * without a cost at `position`; or NOWHERE. */
static int last_before_failure(const Work *work, int position, const Case *item)
{
    const char *hash = branch_hash(work->branch, position);
    const CaseResult *result = results_figures(work, hash, item);
    if (result && !result_is_empty(result))
        return NOWHERE;
    int last = NOWHERE;
    g_autoptr(GPtrArray) debts =
        work_debts(work, results_first(work, hash, item) ? item : NULL, position);
    FOR_EACH (const Debt, debt, debts)
        if (!debt->row && (!debt->cause->check || g_str_equal(debt->cause->check, OUTPUT_CHECK)))
            last = MAX(last, branch_position(work->branch, debt->cause->good));
    return last;
}

/* One such revision that is yet to be judged, with its cases in `hidden`. */
static int last_before_breakage(const Work *work, int position, const GPtrArray *cases,
                                GPtrArray *hidden)
{
    int last = NOWHERE;
    FOR_EACH (Case, item, cases) {
        int own = last_before_failure(work, position, item);
        if (own == NOWHERE || own <= work_judged_before(work, item, position) ||
            (last != NOWHERE && own != last))
            continue;
        last = own;
        g_ptr_array_add(hidden, item);
    }
    return last;
}

bool revision_judge_hidden(Work *work, int position, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) rest = list_borrow(cases);
    for (;;) {
        g_autoptr(GPtrArray) hidden = g_ptr_array_new();
        int last = last_before_breakage(work, position, rest, hidden);
        if (last == NOWHERE)
            return true;
        if (!revision_judge(work, last, hidden, error))
            return false;
        FOR_EACH (Case, item, hidden)
            g_ptr_array_remove(rest, item);
    }
}

bool revision_judge(Work *work, int position, const GPtrArray *cases, GError **error)
{
    const char *hash = branch_hash(work->branch, position);
    if (!results_take_first(work, hash, cases, error) || !broken_judge(work, position, error))
        return false;
    guint series = 0;
    FOR_EACH (const Case, item, cases)
        series +=
            results_first(work, hash, item) ? results_first(work, hash, item)->series->len : 0;
    work->series_count = MAX(work->series_count, series);

    /* Repeats may meet a crash that the first result did not, so its starts are sought last. */
    g_autoptr(GArray) judged = g_array_new(FALSE, FALSE, sizeof(Judged));
    if (!work_build_failure(work, hash) &&
        !((work->origin == ORIGIN_COMPARISON || ends_find(work, position, cases, error)) &&
          neighbours_compare(work, position, cases, judged, error) &&
          starts_find(work, position, cases, error)))
        return false;
    return judge_later_failures(work, position, cases, error) &&
           finish(work, position, cases, judged, error) &&
           revision_judge_hidden(work, position, cases, error);
}
