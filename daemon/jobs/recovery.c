#include "daemon/jobs/recovery.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/confirm.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/record.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/revisions.h"

/* Under this many thresholds, so that a finding does not flicker around one. */
#define BACK_WITHIN 0.5

/* How far above the debt's base its series may stay: by what later commits added, and what nobody
 * has to give back. */
static double allowed_rise(const GPtrArray *debts, const Debt *debt)
{
    double level = debt->level;
    FOR_EACH (const Debt, other, debts)
        if (other->row && other->cause->state == FINDING_OPEN &&
            g_str_equal(other->row->pass, debt->row->pass) &&
            g_str_equal(other->row->metric, debt->row->metric))
            level -= other->owed * other->stretch;
    return level - debt->base + BACK_WITHIN * debt->threshold;
}

/* A gain that comes with wrong output is no fix until that is accepted, and one with no output
 * never is. */
static bool has_gone_wrong_since(const Evidence *cause, const GPtrArray *debts)
{
    FOR_EACH (const Debt, debt, debts)
        if (debt->cause->kind == FINDING_FAILED_CHECK && debt->cause->position > cause->position &&
            (debt->cause->state == FINDING_OPEN || failure_is_lost_output(failure_of(debt->cause))))
            return true;
    return false;
}

/* A debt whose work has moved to other passes is not paid because its own has shrunk. */
static bool seems_back(const Work *work, const Case *item, const Debt *debt, const GPtrArray *debts)
{
    const Evidence *cause = debt->cause;
    if (cause->kind != FINDING_SLOWDOWN || cause->state != FINDING_OPEN || debt->passes->len > 1 ||
        cause->position >= work->head || has_gone_wrong_since(cause, debts) ||
        g_strcmp0(cause->terms, work_state(work, item)->terms) != 0 ||
        store_build_is_broken(work->store, cause->good, work->executor->recipe))
        return false;
    const CaseResult *head = results_figures(work, branch_hash(work->branch, work->head), item);
    const Series *series = case_result_find(head, debt->row->pass, debt->row->metric);
    return series && series_mean(series) - debt->base < allowed_rise(debts, debt);
}

static bool confirm_back(Work *work, Case *item, const Debt *debt, double allowed, GError **error)
{
    Pair pair = {.good = debt->cause->good,
                 .bad = branch_hash(work->branch, work->head),
                 .rigour = RIGOUR_ALARM};
    const Build *build = work_build(work, pair.good, error);
    if (!build || build->failure)
        return build;
    g_autoptr(GPtrArray) only = only_case(item);
    confirm_doubt_only(work, item, debt->row->metric);
    if (!confirm_settle(work, pair, only, error))
        return false;
    g_autoptr(GPtrArray) changes = confirm_changes(work, pair, item);
    FOR_EACH (const Change, row, changes) {
        if (!g_str_equal(row->pass, debt->row->pass) ||
            !g_str_equal(row->metric, debt->row->metric) || row->direction == DIRECTION_UNDECIDED ||
            change_delta(row) >= allowed)
            continue;
        Evidence *end = evidence_new(FINDING_SLOWDOWN, item->pipeline, item->model);
        end->is_end = true;
        evidence_set_range(end, debt->cause->bad, pair.bad);
        g_ptr_array_add(end->changes, change_copy(row));
        work_add_evidence(work, item, end);
    }
    return true;
}

bool recovery_judge(Work *work, GError **error)
{
    FOR_EACH (Case, item, work->cases) {
        if (!work_state(work, item)->is_compared || work_has_unfinished(work, item))
            continue;
        /* Before later evidence, the head's level says nothing of what is owed in the end. */
        g_autoptr(GPtrArray) own = work_evidence(work, item, G_MAXINT);
        if (own->len > 0 && ((Evidence *)own->pdata[own->len - 1])->position > work->head)
            continue;
        g_autoptr(GPtrArray) debts = work_debts(work, item, work->head);
        FOR_EACH (const Debt, debt, debts)
            if (seems_back(work, item, debt, debts) &&
                !confirm_back(work, item, debt, allowed_rise(debts, debt), error))
                return false;
    }
    return record_evidence(work, NULL, error);
}
