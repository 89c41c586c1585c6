#include "daemon/jobs/drift.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/confirm.h"
#include "daemon/bisect/costs.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/record.h"
#include "reports/judge/drift.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/revisions.h"

enum {
    LISTED_CONTRIBUTORS = 5,
};

/* One case's drift since its baseline. Results under different terms cannot be compared, so it is
 * measured from `start`, the first revision under today's, and what came before is carried. */
typedef struct {
    Work *work;
    Case *item;
    int baseline;
    int start;
    Drifted carried;
    const Evidence *open; /* its drift that is neither accepted nor paid, or NULL */
    GPtrArray *grown;     /* the rows of a drift that this job has confirmed, or NULL */
} Drift;

static void drift_free(gpointer data)
{
    Drift *drift = data;
    g_clear_pointer(&drift->grown, g_ptr_array_unref);
    g_free(drift);
}

static const Change *total_of(const GPtrArray *rows)
{
    return rows->pdata[0];
}

static int latest_pin(const Work *work)
{
    int latest = 0;
    g_autoptr(GPtrArray) pins = store_pins(work->store);
    FOR_EACH (const Pin, pin, pins) {
        int position = branch_position(work->branch, pin->hash);
        latest = position != NOWHERE && position <= work->head ? position : latest;
    }
    return latest;
}

/* The baseline is the first judged revision from the pin and the last closed drift on. */
static Drift find_drift(Work *work, Case *item, int pin)
{
    Drift drift = {.work = work, .item = item};
    g_autoptr(GPtrArray) own = work_evidence(work, item, work->head);
    g_autoptr(GPtrArray) debts = ledger_debts(own, NULL);
    int from = pin;
    FOR_EACH (const Debt, debt, debts) {
        if (debt->cause->kind != FINDING_DRIFT)
            continue;
        if (debt->paid_by || debt->cause->state == FINDING_ACCEPTED)
            from = MAX(from, debt->paid_by ? debt->paid_by->position : debt->cause->position);
        else
            drift.open = debt->cause;
    }
    g_auto(Judgement) first = store_judgement_from(work->store, CASE_KEY(item), from, 0);
    drift.baseline = first.position;
    /* A step under other terms has another size today, so it cannot be taken out exactly. */
    FOR_EACH (const Evidence, step, own)
        if (evidence_is_step(step) && g_strcmp0(step->terms, work_state(work, item)->terms) != 0)
            from = MAX(from, step->position);
    gint64 terms = patch_mark(work_state(work, item)->terms);
    do {
        g_auto(Judgement) start = store_judgement_from(work->store, CASE_KEY(item), from, terms);
        drift.start = start.position;
        drift.carried = start.position == first.position ? (Drifted){0} : start.drift;
        from = start.position + 1;
    } while (drift.start != NOWHERE &&
             store_build_is_broken(work->store, branch_hash(work->branch, drift.start),
                                   work->executor->recipe));
    return drift;
}

static GPtrArray *evidence_between(const Drift *drift, int low, int high)
{
    GPtrArray *evidence = work_evidence(drift->work, drift->item, high);
    while (evidence->len > 0 && ((Evidence *)evidence->pdata[0])->position <= low)
        g_ptr_array_remove_index(evidence, 0);
    return evidence;
}

/* Times of counted cases are too rough to add up. */
static GPtrArray *compare_for_drift(const Drift *drift, const CaseResult *before,
                                    const CaseResult *after)
{
    Criteria criteria = confirm_criteria(drift->work, drift->item, RIGOUR_ALARM);
    criteria.judges_stalls = false;
    return compare_results(before, after, &criteria);
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(Contributor *const *)left)->change;
    double b = (*(Contributor *const *)right)->change;
    return (a < b) - (a > b);
}

/* The steps between the stored results of the case. */
static void add_contributors(const Drift *drift, Finding *details)
{
    Work *work = drift->work;
    int from = drift->start;
    g_autoptr(CaseResult) before =
        results_stored(work, branch_hash(work->branch, from), drift->item);
    for (int to = from; before && (to = work_judged_after(work, drift->item, to)) != NOWHERE &&
                        to <= work->head;) {
        const char *hash = branch_hash(work->branch, to);
        CaseResult *after = results_stored(work, hash, drift->item);
        if (!after)
            continue;
        g_autoptr(GPtrArray) changes = compare_for_drift(drift, before, after);
        g_autoptr(GPtrArray) evidence = evidence_between(drift, from, to);
        g_autoptr(Revision) revision = to == from + 1 ? store_revision(work->store, hash) : NULL;
        double share = drift_share(evidence, changes, (Drifted){total_of(drift->grown)->metric, 0});
        if (share > 0)
            finding_add_contributor(details, branch_hash(work->branch, from), hash,
                                    revision ? revision->subject : NULL, share);
        case_result_free(before);
        before = after;
        from = to;
    }
    g_ptr_array_sort(details->contributors, largest_first);
    g_ptr_array_set_size(details->contributors,
                         (gint)MIN(details->contributors->len, LISTED_CONTRIBUTORS));
}

/* The rows of the drift that repeats confirm; none when the start no longer builds. */
static GPtrArray *confirm_drift(const Drift *drift, Pair pair, const GPtrArray *evidence,
                                GError **error)
{
    Work *work = drift->work;
    g_autoptr(GPtrArray) only = only_case(drift->item);
    const Build *build = work_build(work, pair.good, error);
    if (build && build->failure)
        return change_list_new();
    if (!build || !confirm_settle(work, pair, only, error))
        return NULL;
    g_autoptr(GPtrArray) changes = confirm_changes(work, pair, drift->item);
    for (guint i = changes->len; i-- > 0;)
        if (((Change *)changes->pdata[i])->is_stall)
            g_ptr_array_remove_index(changes, i);
    return drift_rows(evidence, changes, drift->carried, DRIFT_THRESHOLDS);
}

/* Building the start again is dear, so it waits until the kept build shows the drift. */
static bool confirm(Drift *drift, Pair pair, const GPtrArray *evidence, GError **error)
{
    g_autoptr(GPtrArray) kept = confirm_drift(drift, pair, evidence, error);
    if (!kept || kept->len == 0)
        return kept;
    g_autoptr(GPtrArray) rebuilt = work_build_alike(drift->work, pair.good, pair.bad, error)
                                       ? confirm_drift(drift, pair, evidence, error)
                                       : NULL;
    if (rebuilt && rebuilt->len > 0)
        drift->grown = g_ptr_array_ref(rebuilt);
    return rebuilt;
}

/* An open drift is measured again only once it has grown by a threshold. */
static double thresholds_to_suspect(const Drift *drift)
{
    const Change *total = drift->open ? total_of(drift->open->changes) : NULL;
    return total ? change_delta(total) / total->threshold + 1 : DRIFT_THRESHOLDS;
}

static void end_drift(Drift *drift)
{
    Work *work = drift->work;
    Evidence *end = evidence_new(FINDING_DRIFT, drift->item->pipeline, drift->item->model);
    end->is_end = true;
    evidence_set_range(end, drift->open->bad, branch_hash(work->branch, work->head));
    g_ptr_array_add(end->changes, change_copy(total_of(drift->open->changes)));
    work_add_evidence(work, drift->item, end);
    drift->open = NULL;
}

/* Notes in `judged` how far the case has come, in the metric that is halfway to a finding, or else
 * in its first. */
static bool judge_case(Drift *drift, GArray *judged, GError **error)
{
    Work *work = drift->work;
    Case *item = drift->item;
    Pair pair = {.good = branch_hash(work->branch, drift->start),
                 .bad = branch_hash(work->branch, work->head),
                 .rigour = RIGOUR_ALARM};
    g_autoptr(GPtrArray) only = only_case(item);
    if (!results_take_first(work, pair.good, only, error))
        return false;
    if (!costs_are_comparable(work, pair.good, pair.bad, item))
        return true;
    g_autoptr(GPtrArray) evidence = evidence_between(drift, drift->start, work->head);
    g_autoptr(GPtrArray) first = compare_for_drift(drift, results_figures(work, pair.good, item),
                                                   results_figures(work, pair.bad, item));
    g_autoptr(GPtrArray) halfway =
        drift_rows(evidence, first, drift->carried, DRIFT_THRESHOLDS / 2.0);
    g_autoptr(GPtrArray) suspected =
        drift_rows(evidence, first, drift->carried, thresholds_to_suspect(drift));
    Judged head = {item, work->head, drift->carried, NULL};
    if (suspected->len > 0) {
        confirm_doubt_only(work, item, total_of(first)->metric);
        confirm_doubt(work, item, total_of(suspected)->metric);
        if (!confirm(drift, pair, evidence, error))
            return false;
    }
    bool is_refuted = suspected->len > 0 && !drift->grown && !drift->open;
    if (!is_refuted && halfway->len > 0)
        head.drift = (Drifted){g_intern_string(total_of(halfway)->metric),
                               change_fraction(total_of(halfway))};
    else if (!is_refuted)
        head.drift.fraction = drift_share(evidence, first, drift->carried);
    g_array_append_val(judged, head);
    if (drift->open && halfway->len == 0)
        end_drift(drift);
    return true;
}

static void add_drift(Work *work, const Case *item, const char *good, const GPtrArray *rows)
{
    Evidence *evidence = evidence_new(FINDING_DRIFT, item->pipeline, item->model);
    evidence_set_range(evidence, good, branch_hash(work->branch, work->head));
    FOR_EACH (const Change, row, rows)
        g_ptr_array_add(evidence->changes, change_copy(row));
    work_add_evidence(work, item, evidence);
}

static bool is_open_drift(const Evidence *evidence)
{
    return evidence->kind == FINDING_DRIFT && evidence->finding && evidence->state == FINDING_OPEN;
}

/* All cases' drift is one finding with one range, so all that is open moves on to the head with
 * what has grown: also that of cases which this job does not run. */
static void restate(Work *work, const GPtrArray *drifts)
{
    int baseline = work->head;
    const Drift *lead = NULL;
    g_autoptr(GHashTable) grown = series_table_new(NULL);
    FOR_EACH (const Drift, drift, drifts) {
        if (!drift->grown)
            continue;
        series_table_put(grown, CASE_KEY(drift->item), NULL);
        baseline = MIN(baseline, drift->baseline);
        if (!lead || change_share(total_of(drift->grown)) > change_share(total_of(lead->grown)))
            lead = drift;
    }
    if (!lead)
        return;
    FOR_EACH (const Evidence, old, work->known) {
        int good = branch_position(work->branch, old->good);
        if (is_open_drift(old) && good != NOWHERE)
            baseline = MIN(baseline, good);
    }
    const char *good = branch_hash(work->branch, baseline);
    add_contributors(
        lead, work_details(work, FINDING_DRIFT, good, branch_hash(work->branch, work->head)));
    FOR_EACH (Evidence, old, work->known) {
        Case item = {.pipeline = old->pipeline, .model = old->model};
        if (!is_open_drift(old))
            continue;
        if (!series_table_has(grown, CASE_KEY(old)) && !old->is_dormant &&
            work_is_unpaid(work, old))
            add_drift(work, &item, good, old->changes);
        work_retire(work, old);
    }
    FOR_EACH (const Drift, drift, drifts)
        if (drift->grown)
            add_drift(work, drift->item, good, drift->grown);
}

static bool is_head_behind_drift(const Work *work)
{
    FOR_EACH (const Evidence, evidence, work->known)
        if (is_open_drift(evidence) && evidence->position > work->head)
            return true;
    return false;
}

bool drift_judge(Work *work, GError **error)
{
    if (is_head_behind_drift(work))
        return true;
    int pin = latest_pin(work);
    g_autoptr(GPtrArray) drifts = g_ptr_array_new_with_free_func(drift_free);
    g_autoptr(GArray) judged = g_array_new(FALSE, FALSE, sizeof(Judged));
    FOR_EACH (Case, item, work->cases) {
        if (!work_state(work, item)->is_compared || work_has_unfinished(work, item))
            continue;
        Drift *drift = g_new(Drift, 1);
        *drift = find_drift(work, item, pin);
        g_ptr_array_add(drifts, drift);
        if (drift->start != NOWHERE && drift->start < work->head &&
            !judge_case(drift, judged, error))
            return false;
        /* A pin at the head leaves nothing to have drifted. */
        if (drift->open && drift->baseline == work->head)
            end_drift(drift);
    }
    restate(work, drifts);
    return record_evidence(work, judged, error);
}
