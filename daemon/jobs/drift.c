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
    DRIFT_THRESHOLDS = 4, /* more than a few changes that each came close to the threshold */
    LISTED_CONTRIBUTORS = 5,
};

/* One case's drift. It is measured from `start`, the first revision under today's terms, and what
 * it had come to by then is carried over as a fraction. */
typedef struct {
    Work *work;
    Case *item;
    int baseline;
    int start;
    double carried;
    const Evidence *open; /* its drift that is neither accepted nor paid, or NULL */
} Drift;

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
    gint64 terms = patch_mark(work_state(work, item)->terms);
    do {
        g_auto(Judgement) start = store_judgement_from(work->store, CASE_KEY(item), from, terms);
        drift.start = start.position;
        drift.carried = start.position == first.position ? 0 : start.drift;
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
        double share = drift_share(evidence, changes, 0);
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

/* An open drift is measured again only once it has grown by a threshold. */
static double thresholds_to_suspect(const Drift *drift)
{
    const Change *total = drift->open ? drift->open->changes->pdata[0] : NULL;
    return total ? change_delta(total) / total->threshold + 1 : DRIFT_THRESHOLDS;
}

static void end_drift(const Drift *drift)
{
    Work *work = drift->work;
    Evidence *end = evidence_new(FINDING_DRIFT, drift->item->pipeline, drift->item->model);
    end->is_end = true;
    evidence_set_range(end, drift->open->bad, branch_hash(work->branch, work->head));
    g_ptr_array_add(end->changes, change_copy(drift->open->changes->pdata[0]));
    work_add_evidence(work, drift->item, end);
}

/* Sets `*rows` if the case has drifted, or drifted further. */
static bool judge_case(const Drift *drift, GArray *judged, GPtrArray **rows, GError **error)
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
    Judged head = {item, work->head, drift_share(evidence, first, drift->carried), NULL};
    g_autoptr(GPtrArray) remaining =
        drift_rows(evidence, first, drift->carried, DRIFT_THRESHOLDS / 2.0);
    g_autoptr(GPtrArray) suspected =
        drift_rows(evidence, first, drift->carried, thresholds_to_suspect(drift));
    if (drift->open && remaining->len == 0)
        end_drift(drift);
    if (suspected->len > 0) {
        confirm_doubt(work, item, NULL);
        confirm_doubt(work, item, ((Change *)first->pdata[0])->metric);
        confirm_doubt(work, item, ((Change *)suspected->pdata[0])->metric);
        /* Building the start again is dear, so it waits until the kept build shows the drift. */
        g_autoptr(GPtrArray) kept = confirm_drift(drift, pair, evidence, error);
        if (!kept || (kept->len > 0 && !(work_build_alike(work, pair.good, pair.bad, error) &&
                                         (*rows = confirm_drift(drift, pair, evidence, error)))))
            return false;
        if (*rows && (*rows)->len == 0)
            g_clear_pointer(rows, g_ptr_array_unref);
        head.drift = *rows || drift->open ? head.drift : drift->carried;
    }
    g_array_append_val(judged, head);
    return true;
}

/* All cases' drift is one finding, so what is open moves on to the head with what is new. */
static void restate(Work *work, const GArray *drifts, const GPtrArray *all_rows)
{
    const char *head = branch_hash(work->branch, work->head);
    int baseline = work->head;
    const Drift *lead = NULL;
    double largest = 0;
    for (guint i = 0; i < drifts->len; i++) {
        const Drift *drift = &g_array_index(drifts, Drift, i);
        const GPtrArray *rows = all_rows->pdata[i];
        if (rows || drift->open)
            baseline = MIN(baseline, drift->baseline);
        if (rows && change_share(rows->pdata[0]) > largest) {
            largest = change_share(rows->pdata[0]);
            lead = drift;
        }
    }
    if (!lead)
        return;
    const char *good = branch_hash(work->branch, baseline);
    add_contributors(lead, work_details(work, FINDING_DRIFT, good, head));
    for (guint i = 0; i < drifts->len; i++) {
        const Drift *drift = &g_array_index(drifts, Drift, i);
        const GPtrArray *rows = all_rows->pdata[i] ? all_rows->pdata[i]
                                : drift->open      ? drift->open->changes
                                                   : NULL;
        if (!rows)
            continue;
        Evidence *evidence = evidence_new(FINDING_DRIFT, drift->item->pipeline, drift->item->model);
        evidence_set_range(evidence, good, head);
        FOR_EACH (const Change, row, rows)
            g_ptr_array_add(evidence->changes, change_copy(row));
        work_add_evidence(work, drift->item, evidence);
        if (drift->open)
            work_retire(work, (Evidence *)drift->open);
    }
}

/* It has to wait while a range may still hold a culprit, or when the head is behind it. */
static bool can_be_judged(const Work *work)
{
    FOR_EACH (const Evidence, evidence, work->known)
        if ((evidence->unfinished && !evidence->is_dormant) ||
            (evidence->kind == FINDING_DRIFT && evidence->state == FINDING_OPEN &&
             evidence->position > work->head))
            return false;
    return true;
}

static void rows_free(gpointer rows)
{
    if (rows)
        g_ptr_array_unref(rows);
}

bool drift_judge(Work *work, GError **error)
{
    if (!can_be_judged(work))
        return true;
    int pin = latest_pin(work);
    g_autoptr(GArray) drifts = g_array_new(FALSE, FALSE, sizeof(Drift));
    g_autoptr(GPtrArray) all_rows = g_ptr_array_new_with_free_func(rows_free);
    g_autoptr(GArray) judged = g_array_new(FALSE, FALSE, sizeof(Judged));
    FOR_EACH (Case, item, work->cases) {
        if (!work_state(work, item)->is_compared)
            continue;
        Drift drift = find_drift(work, item, pin);
        GPtrArray *rows = NULL;
        guint found = work->found->len;
        if (drift.start != NOWHERE && drift.start < work->head &&
            !judge_case(&drift, judged, &rows, error))
            return false;
        /* A pin at the head leaves nothing to have drifted. */
        if (drift.open && drift.baseline == work->head)
            end_drift(&drift);
        if (work->found->len > found)
            continue;
        g_array_append_val(drifts, drift);
        g_ptr_array_add(all_rows, rows);
    }
    restate(work, drifts, all_rows);
    return record_evidence(work, judged, error);
}
