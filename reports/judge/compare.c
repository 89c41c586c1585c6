#include "reports/judge/compare.h"

#include "reports/judge/growth.h"
#include "reports/judge/statistics.h"
#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

/* The chance of any false alarm in one look at a run, shared among its series (Bonferroni). */
#define FALSE_ALARM_RATE 0.001
/* Intervals are 99%. A series is the same when its interval stays within this many thresholds. */
#define INTERVAL_ALPHA 0.01
#define SAME_WITHIN 1.25
/* One repeat is noisy, so half a threshold already earns a second look. */
#define SUSPECT_FROM 0.5
/* A pass is named in place of the total when it explains this much of the total's change. */
#define LEADING_PART (1.0 / 3)
/* A pass that went and one that came are one pass renamed if their costs are this close. */
#define RENAME_WITHIN 0.25

double criteria_threshold(const Criteria *criteria, const char *counters, const char *metric)
{
    const double *chosen =
        criteria->thresholds ? g_hash_table_lookup(criteria->thresholds, metric) : NULL;
    if (chosen)
        return *chosen;
    /* Where instructions are counted, times would add nothing but their noise. */
    const Metric *known = metric_find(metric);
    return known->unit == UNIT_SECONDS && !g_str_equal(counters, "time") ? 0 : known->threshold;
}

bool criteria_is_steady(const Criteria *criteria, const char *counters)
{
    g_autoptr(GList) chosen =
        criteria->thresholds ? g_hash_table_get_keys(criteria->thresholds) : NULL;
    for (const GList *metric = chosen; metric; metric = metric->next)
        if (!metric_find(metric->data)->is_steady &&
            criteria_threshold(criteria, counters, metric->data) > 0)
            return false;
    return !g_str_equal(counters, "time");
}

/* One metric of one case, while its series are being judged. */
typedef struct {
    const CaseResult *before;
    const CaseResult *after;
    const Criteria *criteria;
    Change common;
    bool trims;
    bool has_enough_repeats;
    int degrees; /* for which the two critical values hold */
    double interval_t;
    double alarm_t;
} Judging;

static Direction decide(Judging *judging, const Difference *difference, double *margin)
{
    *margin = NAN;
    if (difference->degrees == 0)
        return DIRECTION_UNDECIDED;
    if (judging->degrees != difference->degrees) {
        double alpha = FALSE_ALARM_RATE / MAX(judging->criteria->series_count, 1);
        judging->degrees = difference->degrees;
        judging->interval_t = statistics_critical_t(INTERVAL_ALPHA, difference->degrees);
        judging->alarm_t = statistics_critical_t(alpha, difference->degrees);
    }
    double delta = difference->after - difference->before;
    double threshold = judging->common.threshold;
    *margin = judging->interval_t * difference->standard_error;
    if (fabs(delta) < threshold)
        return fabs(delta) + *margin < SAME_WITHIN * threshold ? DIRECTION_SAME
                                                               : DIRECTION_UNDECIDED;
    if (!judging->has_enough_repeats ||
        fabs(delta) <= judging->alarm_t * difference->standard_error)
        return DIRECTION_UNDECIDED;
    return delta > 0 ? DIRECTION_SLOWER : DIRECTION_FASTER;
}

/* Either series may be NULL: the pass did not run there. */
static Change *judge_series(Judging *judging, const Series *before, const Series *after)
{
    Difference difference = statistics_difference(before ? before->values : NULL,
                                                  after ? after->values : NULL, judging->trims);
    Change row = judging->common;
    row.pass = after ? after->pass : before->pass;
    if (before && after && !g_str_equal(before->pass, after->pass))
        row.former_pass = before->pass;
    row.before = difference.before;
    row.after = difference.after;
    row.direction = decide(judging, &difference, &row.margin);
    return change_copy(&row);
}

static bool is_pass_of(const Series *series, const char *metric)
{
    return *series->pass && g_str_equal(series->metric, metric);
}

/* Takes from `gone` the series that `newcomer` most likely was. */
static const Series *take_former(GPtrArray *gone, const Series *newcomer)
{
    const Series *best = NULL;
    double cost = series_mean(newcomer);
    double distance = RENAME_WITHIN * cost;
    FOR_EACH (const Series, series, gone) {
        if (fabs(series_mean(series) - cost) <= distance) {
            distance = fabs(series_mean(series) - cost);
            best = series;
        }
    }
    g_ptr_array_remove(gone, (gpointer)best);
    return best;
}

static void judge_passes(Judging *judging, GPtrArray *changes)
{
    const char *metric = judging->common.metric;
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    FOR_EACH (Series, series, judging->before->series)
        if (is_pass_of(series, metric) && !case_result_find(judging->after, series->pass, metric))
            g_ptr_array_add(gone, series);
    FOR_EACH (const Series, series, judging->after->series) {
        if (!is_pass_of(series, metric))
            continue;
        const Series *former = case_result_find(judging->before, series->pass, metric);
        g_ptr_array_add(changes,
                        judge_series(judging, former ? former : take_former(gone, series), series));
    }
    FOR_EACH (const Series, series, gone)
        g_ptr_array_add(changes, judge_series(judging, series, NULL));
}

static Change *judge_exponent(Judging *judging, const char *pass)
{
    g_autoptr(GArray) before = growth_above_linear(judging->before, pass);
    g_autoptr(GArray) after = growth_above_linear(judging->after, pass);
    Change *row = judge_series(judging, &(Series){(char *)pass, GROWTH, before},
                               &(Series){(char *)pass, GROWTH, after});
    row->before += 1;
    row->after += 1;
    return row;
}

/* Each exponent is judged by itself, however little its pass costs, but only where the cost bears
 * it out. A case in which nothing bent gets no rows. */
static void judge_growth(const CaseResult *before, const CaseResult *after,
                         const Criteria *criteria, GPtrArray *changes)
{
    guint repeats =
        MIN(case_result_repeats(before, QUADRATIC_MIN), case_result_repeats(after, QUADRATIC_MIN));
    double threshold = criteria_threshold(criteria, after->counters, GROWTH);
    if (repeats == 0 || threshold <= 0)
        return;
    Judging judging = {
        .before = before,
        .after = after,
        .criteria = criteria,
        .common = {.pipeline = after->pipeline,
                   .model = after->model,
                   .metric = GROWTH,
                   .total = NAN,
                   .threshold = threshold},
        .trims = !criteria_is_steady(criteria, after->counters),
        .has_enough_repeats = repeats >= criteria->fewest_repeats,
    };
    g_autoptr(GPtrArray) rows = change_list_new();
    g_autoptr(GArray) bends = growth_bends(before, after);
    for (guint i = 0; i < bends->len; i++) {
        const Bend *bend = &g_array_index(bends, Bend, i);
        Change *row = judge_exponent(&judging, bend->cost->pass);
        if (change_delta(row) * bend->change > 0 &&
            criteria_threshold(criteria, after->counters, bend->cost->metric) > 0)
            g_ptr_array_insert(rows, *row->pass ? -1 : 0, row);
        else
            change_free(row);
    }
    if (rows->len > 0 && *((Change *)rows->pdata[0])->pass) {
        Change *total = judge_exponent(&judging, TOTAL);
        total->direction = DIRECTION_SAME;
        g_ptr_array_insert(rows, 0, total);
    }
    g_ptr_array_extend_and_steal(changes, g_steal_pointer(&rows));
}

GPtrArray *compare_results(const CaseResult *before, const CaseResult *after,
                           const Criteria *criteria)
{
    GPtrArray *changes = change_list_new();
    FOR_EACH (const Series, total, after->series) {
        const Series *former = *total->pass ? NULL : case_result_find(before, TOTAL, total->metric);
        double threshold = criteria_threshold(criteria, after->counters, total->metric);
        const Metric *metric = metric_find(total->metric);
        if (!former || threshold <= 0 || metric->unit == UNIT_EXPONENT)
            continue;
        double level = series_mean(former);
        Judging judging = {
            .before = before,
            .after = after,
            .criteria = criteria,
            .common = {.pipeline = after->pipeline,
                       .model = after->model,
                       .metric = total->metric,
                       .total = level,
                       .threshold = fmax(threshold * level, fmax(metric->floor, DBL_MIN))},
            .trims = !metric->is_steady,
            .has_enough_repeats =
                MIN(former->values->len, total->values->len) >= criteria->fewest_repeats,
        };
        g_ptr_array_add(changes, judge_series(&judging, former, total));
        judge_passes(&judging, changes);
    }
    judge_growth(before, after, criteria, changes);
    return changes;
}

bool changes_any(const GPtrArray *changes, Direction direction)
{
    FOR_EACH (const Change, row, changes)
        if (row->direction == direction)
            return true;
    return false;
}

static bool is_notable_rename(const Change *row)
{
    return row->former_pass && row->after >= row->threshold;
}

bool changes_is_suspect(const GPtrArray *changes)
{
    FOR_EACH (const Change, row, changes)
        if (fabs(change_delta(row)) >= SUSPECT_FROM * row->threshold || is_notable_rename(row))
            return true;
    return false;
}

/* `rows` are one metric's, the total first. */
static FindingKind kind_of(Change *const *rows, guint count)
{
    const Change *total = rows[0];
    if (change_is_confirmed(total))
        return total->direction == DIRECTION_SLOWER ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    double net = 0;
    bool any_moved = false;
    bool any_renamed = false;
    bool any_undecided = total->direction == DIRECTION_UNDECIDED;
    for (guint i = 1; i < count; i++) {
        net += change_is_confirmed(rows[i]) ? change_delta(rows[i]) : 0;
        any_moved |= change_is_confirmed(rows[i]);
        any_renamed |= is_notable_rename(rows[i]);
        any_undecided |= rows[i]->direction == DIRECTION_UNDECIDED;
    }
    /* A total that is noisy, or just short of the threshold, does not clear a pass that moved:
     * it only has to allow for most of what the passes add up to. */
    double allowed = change_delta(total) * copysign(1, net) + total->margin;
    if (fabs(net) >= total->threshold && allowed >= 0.75 * fabs(net))
        return net > 0 ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    if (any_moved || any_renamed)
        return FINDING_MOVED;
    return any_undecided ? FINDING_UNSTABLE : FINDING_NONE;
}

static const Change *leader_of(Change *const *rows, guint count, FindingKind kind)
{
    double sign = kind == FINDING_IMPROVEMENT ? -1 : 1;
    double least =
        change_is_confirmed(rows[0]) ? LEADING_PART * fabs(change_delta(rows[0])) : -INFINITY;
    const Change *leader = rows[0];
    for (guint i = 1; i < count; i++) {
        bool may_lead =
            change_is_confirmed(rows[i]) || (kind == FINDING_MOVED && is_notable_rename(rows[i]));
        if (may_lead && sign * change_delta(rows[i]) >= least) {
            least = sign * change_delta(rows[i]);
            leader = rows[i];
        }
    }
    return leader;
}

static Finding *finding_of_kind(GPtrArray *findings, FindingKind kind, const char *good,
                                const char *bad)
{
    FOR_EACH (Finding, finding, findings)
        if (finding->kind == kind)
            return finding;
    g_ptr_array_add(findings, finding_new(kind, good, bad));
    return findings->pdata[findings->len - 1];
}

static void add_row(Finding *finding, const Change *row, const Change *leader)
{
    Change *copy = change_copy(row);
    copy->leads = row == leader;
    g_ptr_array_add(finding->series, copy);
}

/* Exponents do not add up, so a pass's stands whatever the total's does. */
static void conclude_growth(Change *const *rows, guint count, const char *good, const char *bad,
                            GPtrArray *findings)
{
    static const FindingKind KINDS[] = {[DIRECTION_UNDECIDED] = FINDING_UNSTABLE,
                                        [DIRECTION_SLOWER] = FINDING_SLOWDOWN,
                                        [DIRECTION_FASTER] = FINDING_IMPROVEMENT};
    for (Direction direction = DIRECTION_UNDECIDED; direction <= DIRECTION_FASTER; direction++) {
        const Change *leader = NULL;
        for (guint i = 0; i < count; i++)
            if (rows[i]->direction == direction &&
                (!leader || leader == rows[0] ||
                 fabs(change_delta(rows[i])) > fabs(change_delta(leader))))
                leader = rows[i];
        for (guint i = 0; leader && i < count; i++)
            if (i == 0 || rows[i]->direction == direction)
                add_row(finding_of_kind(findings, KINDS[direction], good, bad), rows[i], leader);
    }
}

void changes_conclude(const GPtrArray *changes, const char *good, const char *bad,
                      GPtrArray *findings)
{
    for (guint first = 0, count; first < changes->len; first += count) {
        Change *const *rows = (Change *const *)changes->pdata + first;
        for (count = 1; first + count < changes->len && *rows[count]->pass;)
            count++;
        if (g_str_equal(rows[0]->metric, GROWTH)) {
            conclude_growth(rows, count, good, bad, findings);
            continue;
        }
        FindingKind kind = kind_of(rows, count);
        if (kind == FINDING_NONE)
            continue;
        Finding *finding = finding_of_kind(findings, kind, good, bad);
        const Change *leader = leader_of(rows, count, kind);
        for (guint i = 0; i < count; i++) {
            bool wavers = kind == FINDING_UNSTABLE && rows[i]->direction == DIRECTION_UNDECIDED;
            if (i == 0 || change_is_confirmed(rows[i]) || is_notable_rename(rows[i]) || wavers)
                add_row(finding, rows[i], leader);
        }
    }
}
