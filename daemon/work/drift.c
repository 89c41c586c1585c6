#include "daemon/work/drift.h"

#include "daemon/work/confirm.h"
#include "daemon/work/span.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/revisions.h"

enum {
    DRIFT_THRESHOLDS = 4, /* more than a few changes that each came close to the threshold */
    LISTED_CONTRIBUTORS = 5,
};

typedef struct {
    Work *work;
    const Line *line;
    int head;
    int pin;             /* the latest at or before the head, or -1 */
    GPtrArray *findings; /* the line's */
} Drift;

static const Finding *find_drift(const Drift *drift, const Case *item, bool is_open)
{
    const Finding *latest = NULL;
    FOR_EACH (const Finding, finding, drift->findings)
        if (finding->kind == FINDING_DRIFT && (finding->state == FINDING_OPEN) == is_open &&
            (!item || finding_has_case(finding, item->pipeline, item->model)))
            latest = finding;
    return latest;
}

/* The first judged revision that still builds, from the pin or the last closed drift on. */
static int find_baseline(const Drift *drift, const Case *item)
{
    Work *work = drift->work;
    const Finding *closed = find_drift(drift, item, false);
    const char *end = closed && closed->fixed_at ? closed->fixed_at : closed ? closed->bad : NULL;
    int position = MAX(MAX(line_position(drift->line, end), drift->pin), 0) - 1;
    do
        position = line_nearest_judged(drift->line, work->store, item, position, 1);
    while (position >= 0 &&
           store_build_is_broken(work->store, line_hash(drift->line, position), work->recipe));
    return position;
}

/* The rows of the metric that drifted most, less what has a finding; none under `thresholds`. */
static GPtrArray *unexplained(const Drift *drift, int baseline, const GPtrArray *changes,
                              double thresholds)
{
    g_autoptr(GPtrArray) between = g_ptr_array_new();
    FOR_EACH (Finding, finding, drift->findings) {
        int position = line_position(drift->line, finding->bad);
        if (position > baseline && position <= drift->head)
            g_ptr_array_add(between, finding);
    }
    return ledger_unexplained(between, changes, thresholds);
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(Contributor *const *)left)->change;
    double b = (*(Contributor *const *)right)->change;
    return (a < b) - (a > b);
}

/* The steps between the stored looks of the finding's leading case. */
static void add_contributors(const Drift *drift, Finding *finding)
{
    Work *work = drift->work;
    const Change *lead = finding_lead(finding);
    const Case *item = NULL;
    FOR_EACH (const Case, candidate, work->cases)
        if (change_is_of(lead, candidate->pipeline, candidate->model))
            item = candidate;
    g_autoptr(CaseResult) before = NULL;
    int from = line_position(drift->line, finding->good);
    for (guint i = 0; item && i < drift->line->measured->len; i++) {
        int to = g_array_index(drift->line->measured, int, i);
        const char *hash = line_hash(drift->line, to);
        g_autoptr(CaseResult) after =
            to >= from && to <= drift->head ? work_stored_look(work, hash, item) : NULL;
        if (!after)
            continue;
        Drift part = *drift;
        part.head = to;
        Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
        g_autoptr(GPtrArray) step =
            before ? compare_results(before, after, &criteria) : change_list_new();
        g_autoptr(GPtrArray) rows = unexplained(&part, from, step, 0);
        g_autoptr(Revision) revision = to == from + 1 ? store_revision(work->store, hash) : NULL;
        if (rows->len > 0 && g_str_equal(((Change *)rows->pdata[0])->metric, lead->metric))
            finding_add_contributor(finding, line_hash(drift->line, from), hash,
                                    revision ? revision->subject : NULL,
                                    change_share(rows->pdata[0]));
        case_result_free(before);
        before = g_steal_pointer(&after);
        from = to;
    }
    g_ptr_array_sort(finding->contributors, largest_first);
    g_ptr_array_set_size(finding->contributors,
                         (gint)MIN(finding->contributors->len, LISTED_CONTRIBUTORS));
}

/* The same from repeats of the one case in `only`; none when the baseline no longer builds. */
static GPtrArray *confirm_drift(const Drift *drift, int baseline, const GPtrArray *only,
                                GError **error)
{
    Work *work = drift->work;
    const char *good = line_hash(drift->line, baseline);
    const char *head = line_hash(drift->line, drift->head);
    const Build *build = work_build(work, good, error);
    if (build && build->failure)
        return change_list_new();
    if (!build || !confirm_settle(work, good, head, only, RIGOUR_ALARM, error))
        return NULL;
    g_autoptr(GPtrArray) repeats = confirm_changes(work, good, head, only->pdata[0], RIGOUR_ALARM);
    return unexplained(drift, baseline, repeats, DRIFT_THRESHOLDS);
}

/* An open drift is measured again only once it has grown by a threshold. */
static double thresholds_to_suspect(const Drift *drift, const Case *item)
{
    const Finding *open = find_drift(drift, item, true);
    if (open)
        FOR_EACH (const Change, row, open->series)
            if (row->leads && change_is_of(row, item->pipeline, item->model))
                return change_delta(row) / row->threshold + 1;
    return DRIFT_THRESHOLDS;
}

/* Adds the case's rows to `*finding` if it has drifted. Clears `*all_faded` unless it is well back.
 */
static bool judge_case(const Drift *drift, Case *item, Finding **finding, bool *all_faded,
                       GError **error)
{
    Work *work = drift->work;
    const char *head = line_hash(drift->line, drift->head);
    int baseline = find_baseline(drift, item);
    if (baseline < 0 || baseline >= drift->head)
        return true;
    const char *good = line_hash(drift->line, baseline);
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, item);
    if (!work_look(work, good, only, error))
        return false;
    if (!span_is_sound(work, good, item))
        return true;
    Criteria criteria = confirm_criteria(work, item, RIGOUR_ALARM);
    g_autoptr(GPtrArray) looks =
        compare_results(work_result(work, good, item), work_result(work, head, item), &criteria);
    g_autoptr(GPtrArray) remaining = unexplained(drift, baseline, looks, DRIFT_THRESHOLDS / 2.0);
    g_autoptr(GPtrArray) suspected =
        unexplained(drift, baseline, looks, thresholds_to_suspect(drift, item));
    *all_faded &= remaining->len == 0 || !find_drift(drift, item, true);
    if (suspected->len == 0)
        return true;

    /* Building the baseline again is dear, so it waits until the kept build shows the drift. */
    GPtrArray *rows = confirm_drift(drift, baseline, only, error);
    if (rows && rows->len > 0) {
        g_ptr_array_unref(rows);
        rows = confirm_builds(work, good, head, error) ? confirm_drift(drift, baseline, only, error)
                                                       : NULL;
    }
    if (!rows)
        return false;
    if (rows->len > 0 && !*finding)
        *finding = finding_new(FINDING_DRIFT, good, head);
    if (*finding)
        g_ptr_array_extend_and_steal((*finding)->series, rows);
    else
        g_ptr_array_unref(rows);
    return true;
}

static bool has_judged_its_lead(const Drift *drift, const Finding *open)
{
    const Change *lead = finding_lead(open);
    FOR_EACH (const Case, item, drift->work->cases)
        if (change_is_of(lead, item->pipeline, item->model))
            return !item->is_troubled &&
                   span_is_sound(drift->work, line_hash(drift->line, drift->head), item);
    return false;
}

bool drift_judge(Work *work, const Line *line, int head, GArray *gone, GError **error)
{
    g_autoptr(GPtrArray) findings = line_findings(line, work->store);
    Drift drift = {work, line, head, -1, findings};
    const Finding *open = find_drift(&drift, NULL, true);
    FOR_EACH (const Finding, finding, findings)
        if (finding->unfinished || (finding == open && line_position(line, open->bad) > head))
            return true;
    g_autoptr(GPtrArray) pins = store_pins(work->store);
    FOR_EACH (const Pin, pin, pins) {
        int position = line_position(line, pin->hash);
        drift.pin = position >= 0 && position <= head ? position : drift.pin;
    }

    g_autoptr(Finding) finding = NULL;
    bool all_faded = true;
    FOR_EACH (Case, item, work->cases)
        if (!item->is_troubled && span_is_sound(work, line_hash(line, head), item) &&
            !judge_case(&drift, item, &finding, &all_faded, error))
            return false;
    if (finding) {
        finding_sort_series(finding);
        add_contributors(&drift, finding);
        work_add_finding(work, g_steal_pointer(&finding));
    } else if (open && all_faded && has_judged_its_lead(&drift, open)) {
        g_array_append_val(gone, open->id);
    }
    return true;
}
