#include "reports/judge/compare.h"

#include "reports/judge/growth.h"
#include "reports/judge/stall.h"
#include "reports/judge/statistics.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* The chance of any false alarm in a run. It is shared among the run's series, and among the five
 * times at which the repeats so far are tested (Bonferroni). */
#define FALSE_ALARM_RATE 0.001
#define TESTS 5
/* A series is the same when its interval stays within this many thresholds. */
#define SAME_WITHIN 1.25
/* One repeat is noisy, so half a threshold already earns more. */
#define SUSPECT_FROM 0.5
/* A pass is worth deciding when it holds this much of the total's change. */
#define NAMED_PART 0.1
/* A pass that comes as another goes has been renamed, if their costs differ by no more. */
#define RENAME_WITHIN 0.25
/* Or whatever their costs, if one name has this many letters, and this part of the other's. */
#define SHORTEST_RESPELLING 8
#define RESPELLING_KEEPS 0.6
/* A pass that doubles, less what entering and leaving it costs. */
#define SMALL_PASS_RATIO 1.8

enum {
    /* Layouts seldom flip a count by this many thresholds, so fewer repeats rule that out: four,
     * or two where this many degrees of freedom from other revisions would have shown it. */
    CLEAR_THRESHOLDS = 10,
    REPEATS_FOR_CLEAR = 4,
    REPEATS_FOR_CLEAR_AND_KNOWN = 2,
    KNOWN_DEGREES = 6,
};

double criteria_threshold(const Criteria *criteria, const char *counters, const char *metric)
{
    const double *chosen =
        criteria->thresholds ? g_hash_table_lookup(criteria->thresholds, metric) : NULL;
    if (chosen)
        return *chosen;
    /* Whoever asks to hear less of memory means all of it. */
    if (g_str_equal(metric_base(metric), ALLOCATED_MEMORY)) {
        double peak = criteria_threshold(criteria, counters,
                                         metric == metric_base(metric) ? PEAK_MEMORY
                                                                       : RUN_PREFIX PEAK_MEMORY);
        return peak > 0 ? fmax(peak, metric_find(metric)->threshold) : 0;
    }
    /* Where instructions are counted, times would add nothing but their noise. */
    const Metric *known = metric_find(metric);
    return known->unit == UNIT_SECONDS && !g_str_equal(counters, "time") ? 0 : known->threshold;
}

bool criteria_is_steady(const Criteria *criteria, const char *counters)
{
    g_autoptr(GList) chosen =
        criteria->thresholds ? g_hash_table_get_keys(criteria->thresholds) : NULL;
    for (const GList *metric = chosen; metric; metric = metric->next)
        if (!metric_find(metric->data)->is_steady && !g_str_equal(metric->data, MEAN_KEY) &&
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

static Direction decide(Judging *judging, const Difference *difference, Change *row)
{
    bool trusts = judging->criteria->trusts_means;
    if (difference->degrees > 0 && judging->degrees != difference->degrees) {
        double alpha = FALSE_ALARM_RATE / TESTS / MAX(judging->criteria->series_count, 1);
        judging->degrees = difference->degrees;
        judging->interval_t = statistics_critical_t(INTERVAL_ALPHA, difference->degrees);
        judging->alarm_t = trusts ? 0 : statistics_critical_t(alpha, difference->degrees);
    }
    double error = difference->degrees > 0 ? difference->standard_error : NAN;
    double size = fabs(change_delta(row));
    row->margin = judging->interval_t * error;
    row->least = fmax(row->threshold, judging->alarm_t * error);
    if (size < row->threshold)
        return trusts || size + row->margin < SAME_WITHIN * row->threshold ? DIRECTION_SAME
                                                                           : DIRECTION_UNDECIDED;
    if (!trusts && !(judging->has_enough_repeats && size > judging->alarm_t * error))
        return DIRECTION_UNDECIDED;
    return change_delta(row) > 0 ? DIRECTION_SLOWER : DIRECTION_FASTER;
}

/* What the case's repeats at other revisions say of a series' noise. Times bring their own. */
static Noise known_noise(const Criteria *criteria, const char *pass, const char *metric)
{
    Noise noise = {0};
    if (criteria->noise && metric_find(metric)->is_steady)
        FOR_EACH (const CaseResult, result, criteria->noise) {
            const Series *series = case_result_find(result, pass, metric);
            if (series)
                statistics_add_noise(&noise, series->values);
        }
    return noise;
}

/* Either series may be NULL: the pass did not run there. */
static Change *judge_series(Judging *judging, const Series *before, const Series *after)
{
    Difference difference = statistics_difference(before ? before->values : NULL,
                                                  after ? after->values : NULL, judging->trims);
    Change row = judging->common;
    row.pass = after ? after->pass : before->pass;
    statistics_pool(&difference, known_noise(judging->criteria, row.pass, row.metric));
    if (before && after && !g_str_equal(before->pass, after->pass))
        row.former_pass = before->pass;
    row.before = difference.before;
    row.after = difference.after;
    row.direction = decide(judging, &difference, &row);
    return change_copy(&row);
}

static bool is_pass_of(const Series *series, const char *metric)
{
    return *series->pass && g_str_equal(series->metric, metric) &&
           (metric_find(metric)->unit == UNIT_BYTES ||
            row_is_apart(series->pass) == g_str_equal(metric, PROCESS_INSTRUCTIONS));
}

/* As "ReachingDefAnalysis" does "Reaching Definitions Analysis". */
static bool abbreviates(const char *brief, const char *full)
{
    if ((double)strlen(brief) < fmax(SHORTEST_RESPELLING, RESPELLING_KEEPS * (double)strlen(full)))
        return false;
    for (; *full; full++)
        brief += g_ascii_tolower(*brief) == g_ascii_tolower(*full);
    return !*brief;
}

/* A row of memory also goes when it gets too slight to keep, so there a like name says nothing. */
static bool is_respelt(const Series *gone, const Series *come)
{
    return metric_find(come->metric)->unit != UNIT_BYTES &&
           (abbreviates(gone->pass, come->pass) || abbreviates(come->pass, gone->pass));
}

/* Takes out of `gone` the pass whose cost is nearest to that of one which has come, among those
 * that are near in cost or in name. */
static const Series *take_former(GPtrArray *gone, const Series *come)
{
    const Series *nearest = NULL;
    double cost = series_mean(come);
    double least = INFINITY;
    FOR_EACH (const Series, series, gone) {
        double distance = fabs(series_mean(series) - cost);
        if (distance > least || (distance > RENAME_WITHIN * cost && !is_respelt(series, come)))
            continue;
        least = distance;
        nearest = series;
    }
    g_ptr_array_remove(gone, (gpointer)nearest);
    return nearest;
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
        if (!former && judging->criteria->pairs_renames)
            former = take_former(gone, series);
        g_ptr_array_add(changes, judge_series(judging, former, series));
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

static guint repeats_needed(const Judging *judging, const Series *before, const Series *after)
{
    guint usual = judging->criteria->fewest_repeats;
    double size = fabs(series_mean(after) - series_mean(before));
    if (judging->trims || size < CLEAR_THRESHOLDS * judging->common.threshold)
        return usual;
    Difference difference = statistics_difference(before->values, after->values, FALSE);
    int own = difference.degrees;
    statistics_pool(&difference, known_noise(judging->criteria, TOTAL, after->metric));
    return MIN(usual, difference.degrees - own >= KNOWN_DEGREES ? REPEATS_FOR_CLEAR_AND_KNOWN
                                                                : REPEATS_FOR_CLEAR);
}

static void judge_metric(const CaseResult *before, const CaseResult *after, const Series *total,
                         const Criteria *criteria, GPtrArray *changes)
{
    const Series *former = case_result_find(before, TOTAL, total->metric);
    double threshold = criteria_threshold(criteria, after->counters, total->metric);
    const Metric *metric = metric_find(total->metric);
    if (!former || metric->unit == UNIT_EXPONENT)
        return;
    if (threshold <= 0) {
        bool is_off =
            criteria->thresholds && g_hash_table_contains(criteria->thresholds, total->metric);
        if (criteria->judges_stalls && metric->unit == UNIT_SECONDS && !is_off)
            stall_judge(before, after, total->metric, criteria, changes);
        return;
    }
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
    };
    judging.has_enough_repeats =
        MIN(former->values->len, total->values->len) >= repeats_needed(&judging, former, total);
    g_ptr_array_add(changes, judge_series(&judging, former, total));
    judge_passes(&judging, changes);
}

/* In the order of the table of metrics, whichever was measured first. */
static int by_metric(gconstpointer left, gconstpointer right)
{
    const Metric *a = metric_find((*(Series *const *)left)->metric);
    const Metric *b = metric_find((*(Series *const *)right)->metric);
    return (a > b) - (a < b);
}

GPtrArray *compare_results(const CaseResult *before, const CaseResult *after,
                           const Criteria *criteria)
{
    g_autoptr(GPtrArray) totals = g_ptr_array_new();
    FOR_EACH (Series, series, after->series)
        if (!*series->pass)
            g_ptr_array_add(totals, series);
    g_ptr_array_sort(totals, by_metric);
    GPtrArray *changes = change_list_new();
    FOR_EACH (const Series, total, totals)
        judge_metric(before, after, total, criteria, changes);
    judge_growth(before, after, criteria, changes);
    return changes;
}

GPtrArray *compare_metric(const CaseResult *before, const CaseResult *after, const char *metric,
                          const Criteria *criteria)
{
    GPtrArray *changes = change_list_new();
    if (g_str_equal(metric, GROWTH))
        judge_growth(before, after, criteria, changes);
    else
        judge_metric(before, after, case_result_find(after, TOTAL, metric), criteria, changes);
    return changes;
}

bool changes_any(const GPtrArray *changes, Direction direction)
{
    FOR_EACH (const Change, row, changes)
        if (row->direction == direction)
            return true;
    return false;
}

/* Once a total is decided, only the passes that hold much of its change are worth more repeats. */
bool changes_are_in_doubt(const GPtrArray *changes)
{
    double least = 0;
    FOR_EACH (const Change, row, changes) {
        double size = fabs(change_delta(row));
        if (!*row->pass)
            least = change_is_confirmed(row) && !g_str_equal(row->metric, GROWTH)
                        ? MAX(row->threshold, size * NAMED_PART)
                        : 0;
        if (row->direction == DIRECTION_UNDECIDED && size >= least)
            return true;
    }
    return false;
}

bool change_is_notable_rename(const Change *row)
{
    return row->former_pass && row->after >= row->threshold;
}

bool change_is_small_slowdown(const Change *row)
{
    double delta = change_delta(row);
    if (row->is_stall)
        return *row->pass && row->direction == DIRECTION_SAME && delta > 0;
    return *row->pass && g_str_equal(row->metric, INSTRUCTIONS) && delta < row->threshold &&
           row->before > 0 && row->after >= SMALL_PASS_RATIO * row->before &&
           delta >= metric_find(INSTRUCTIONS)->floor;
}

bool change_is_suspect(const Change *row)
{
    return fabs(change_delta(row)) >= SUSPECT_FROM * row->threshold ||
           change_is_notable_rename(row) || change_is_small_slowdown(row);
}
