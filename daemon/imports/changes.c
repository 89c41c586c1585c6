#include "daemon/imports/changes.h"

#include "daemon/alerts/announce.h"
#include "reports/judge/changepoints.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/findings.h"

#include <math.h>

enum {
    SAME_CHANGE_POINTS = 12, /* more points can move a change, but not past the next one */
    NEWS_POINTS = 30,        /* a change further back than this is history, and is not alerted */
    RETURN_POINTS = 3,       /* the fewest that make a level */
    BLIND_POINTS = 100,      /* a change this near the cut lacks some of the points that judge it */
};

static char *key_of(const Change *row, const char *pass)
{
    return g_strjoin("\n", row->pipeline, row->model, pass, row->metric, NULL);
}

static GPtrArray *findings_of(GHashTable *known, const Change *row)
{
    g_autofree char *key = key_of(row, row->pass);
    GPtrArray *findings = g_hash_table_lookup(known, key);
    if (!findings) {
        findings = g_ptr_array_new();
        g_hash_table_insert(known, g_steal_pointer(&key), findings);
    }
    return findings;
}

static GHashTable *index_findings(const GPtrArray *findings)
{
    GHashTable *known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Finding, finding, findings)
        FOR_EACH (const Change, row, finding->series)
            g_ptr_array_add(findings_of(known, row), finding);
    return known;
}

static GPtrArray *known_findings(Changes *changes, const Change *row)
{
    if (!changes->known)
        changes->known = index_findings(intake_findings(changes->intake));
    return findings_of(changes->known, row);
}

static Finding *find_near(const GPtrArray *findings, const GArray *points, guint at,
                          FindingKind kind)
{
    guint last = MIN(at + SAME_CHANGE_POINTS, points->len);
    FOR_EACH (Finding, finding, findings)
        for (guint i = at - MIN(at, SAME_CHANGE_POINTS - 1); finding->kind == kind && i < last; i++)
            if (g_str_equal(finding->bad, g_array_index(points, Point, i).hash))
                return finding;
    return NULL;
}

/* Noise blurs the place of a change in time, so one near a change in instructions is that one. */
static Finding *find_cause(const Changes *changes, const GArray *points, guint at, FindingKind kind,
                           Change row)
{
    if (metric_find(row.metric)->is_steady)
        return NULL;
    row.pass = TOTAL;
    row.metric = INSTRUCTIONS;
    return find_near(findings_of(changes->known, &row), points, at, kind);
}

static void add_change(Changes *changes, const GArray *points, guint at, Change row)
{
    /* These rise when a pass's linear part gets cheaper, and mean nothing by themselves. */
    Unit unit = metric_find(row.metric)->unit;
    if (unit == UNIT_EXPONENT || unit == UNIT_FRACTION)
        return;
    FindingKind kind =
        metric_loss(row.metric, change_delta(&row)) > 0 ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    GPtrArray *findings = known_findings(changes, &row);
    if (find_near(findings, points, at, kind))
        return;
    const Point *point = &g_array_index(points, Point, at);
    const Finding *cause = find_cause(changes, points, at, kind, row);
    Finding *finding =
        intake_finding(changes->intake, kind, point[-1].hash, cause ? cause->bad : point->hash);
    if (finding->series->len == 0 && points->len - at > NEWS_POINTS)
        finding->announced = g_strdup(NOT_NEWS);
    row.leads = !cause;
    g_ptr_array_add(finding->series, change_copy(&row));
    g_ptr_array_add(findings, finding);
}

/* A slowdown that is undone within a few points becomes a burst to the detector, which then shows
 * neither change. Its finding is out already, so the way back is added here. */
static void add_return(Changes *changes, const GArray *points, Change row)
{
    const Point *point = (const Point *)points->data;
    const Finding *finding = NULL;
    FOR_EACH (const Finding, known, known_findings(changes, &row))
        if (known->kind == FINDING_SLOWDOWN && known->state <= FINDING_ACCEPTED)
            finding = known;
    const Change *rise = finding ? finding_row(finding, &row, row.pass) : NULL;
    guint at = points->len;
    while (rise && at > 0 &&
           fabs(point[at - 1].value - rise->before) < fabs(change_delta(rise)) / 2)
        at--;
    for (guint i = at - MIN(at, SAME_CHANGE_POINTS); i < at && points->len - at >= RETURN_POINTS;
         i++) {
        if (g_str_equal(point[i].hash, finding->bad)) {
            row.before = rise->after;
            row.after = rise->before;
            row.total = rise->total;
            row.threshold = rise->threshold;
            add_change(changes, points, at, row);
        }
    }
}

/* The case's total at a point, by which a pass's change is weighed. */
static double total_at(const SeriesHistory *total, const Point *point, double otherwise)
{
    const Point *found =
        total && total->points->len > 0
            ? bsearch(point, total->points->data, total->points->len, sizeof *point, point_compare)
            : NULL;
    return found ? found->value : otherwise;
}

/* The detector has allowed for the noise, so the finest default threshold serves all. */
static double threshold_of(double total)
{
    return metric_find(INSTRUCTIONS)->threshold * total;
}

Watch changes_search(Changes *changes, const SeriesHistory *series, const SeriesHistory *total,
                     bool is_cut_off)
{
    guint count = series->points->len;
    if (count == 0)
        return (Watch){0};
    const Point *points = (const Point *)series->points->data;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++)
        values[i] = points[i].value;
    double threshold = threshold_of(total_at(total, &points[count - 1], values[count - 1]));
    double first_threshold = threshold_of(total_at(total, points, values[0]));
    if (watch_is_flat(values, count, MIN(threshold, first_threshold)))
        return watch_start(values, count, NULL, threshold);

    g_autoptr(GArray) found = changepoints_find(values, count);
    Change row = {.pipeline = series->pipeline,
                  .model = series->model,
                  .pass = series->pass,
                  .metric = series->metric,
                  .margin = NAN};
    const ChangePoint *change = NULL;
    for (guint i = 0; i < found->len; i++) {
        change = &g_array_index(found, ChangePoint, i);
        row.before = change->before;
        row.after = change->after;
        row.total = total_at(total, &points[change->at - 1], change->before);
        row.threshold = threshold_of(row.total);
        if (fabs(change_delta(&row)) >= row.threshold && !(is_cut_off && change->at < BLIND_POINTS))
            add_change(changes, series->points, change->at, row);
    }
    add_return(changes, series->points, row);
    return watch_start(values, count, change, threshold);
}

/* A pass leads in place of its total. */
static void choose_leads(Finding *finding)
{
    g_autoptr(GHashTable) led = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Change, row, finding->series)
        if (*row->pass)
            g_hash_table_add(led, key_of(row, TOTAL));
    FOR_EACH (Change, row, finding->series) {
        g_autofree char *key = key_of(row, row->pass);
        row->leads &= !g_hash_table_contains(led, key);
    }
}

static int in_history_order(gconstpointer left, gconstpointer right, gpointer intake)
{
    return intake_place(intake, (*(Finding *const *)left)->bad) -
           intake_place(intake, (*(Finding *const *)right)->bad);
}

static void close_fixed(Intake *intake)
{
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    g_ptr_array_extend(in_order, intake->findings, NULL, NULL);
    g_ptr_array_sort_with_data(in_order, in_history_order, intake);
    g_autoptr(GHashTable) fixes = ledger_settle(in_order);
    FOR_EACH (Finding, finding, in_order) {
        const Finding *fix = g_hash_table_lookup(fixes, finding);
        if (fix && finding->state != FINDING_FIXED)
            store_move_finding(intake->store, finding, FINDING_FIXED, NULL, fix->bad, false);
    }
}

void changes_finish(Changes *changes)
{
    Intake *intake = changes->intake;
    g_clear_pointer(&changes->known, g_hash_table_unref);
    if (g_hash_table_size(intake->touched) == 0)
        return;
    FOR_EACH (Finding, finding, intake->findings)
        if (g_hash_table_contains(intake->touched, finding))
            choose_leads(finding);
    intake_save_findings(intake);
    close_fixed(intake);
}
