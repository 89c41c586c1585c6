#include "reports/judge/stall.h"

#include "reports/judge/changepoints.h"
#include "reports/judge/statistics.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* What counts: in a total, this part and so many seconds. */
#define TOTAL_PART 0.2
#define TOTAL_FLOOR 0.010
/* In a pass: this part of its own time, and that of the total's. */
#define PASS_PART 0.3
#define PASS_SHARE 0.01
/* New instructions may be so much slower than the old ones. */
#define DEARER_WORK 1.5
/* The rest of a run tells its pace if it is this part of it. */
#define LEAST_REST 0.25
/* In the total's thresholds: what makes single runs a strong suspicion, in a pass and in the total,
 * which is the noisier. From the last, a rise in the total's CPU time is a weak one. */
#define STRONG_PASS (2.0 / 3)
#define STRONG_TOTAL 2.5
#define WEAK_TOTAL 0.85
/* Of the rank test. The second is one chance in 10,000. Noise seldom meets the threshold too, so
 * that need not be shared out. */
#define GUIDING_SCORE 2
#define ALARM_SCORE 3.72

enum {
    REPEATS_TO_GUIDE = 4, /* one of so many runs has mostly had the machine to itself */
    REPEATS_TO_ALARM = 12,
    REPEATS_TO_SETTLE = 24,
};

typedef struct {
    const CaseResult *sides[2];
    const char *metric;
    const char *count; /* the metric that explains it */
    const Criteria *criteria;
    guint repeats;
    double totals[2];
} Timing;

/* One row. Amounts are in seconds, in the direction in which it moved. */
typedef struct {
    Change row;
    bool is_paced;
    double explained; /* by its instructions */
    double excess;    /* over that */
    double raw;       /* the change by its own clock */
    bool is_ranked;   /* the runs of the two sides are told apart */
} Move;

static double fastest(const GArray *values)
{
    double least = INFINITY;
    FOR_EACH_VALUE (const double, value, values)
        least = MIN(least, *value);
    return least;
}

static double median(const GArray *values)
{
    return changepoints_median((const double *)values->data, values->len);
}

/* The fastest of several runs would make any single one look slow. */
static double level_of(const Timing *timing, const GArray *values)
{
    return timing->repeats > 1 ? fastest(values) : median(values);
}

/* One for each run, with zeros where the pass has none. */
static GArray *values_of(const Timing *timing, int side, const char *pass, const char *metric)
{
    const Series *series = case_result_find(timing->sides[side], pass, metric);
    GArray *values = g_array_new(FALSE, TRUE, sizeof(double));
    if (series)
        g_array_append_vals(values, series->values->data, series->values->len);
    return g_array_set_size(values, case_result_repeats(timing->sides[side], timing->metric));
}

static double counted(const Timing *timing, int side, const char *pass)
{
    const Series *series =
        case_result_find(timing->sides[side], pass, *pass ? INSTRUCTIONS : timing->count);
    return series ? series_mean(series) : 0;
}

/* The time of the instructions that the slower side has more. A pass answers for those of the whole
 * run too, since natively it holds the passes that were inlined into it. Its own pace holds for as
 * many more as it had, since that of a pass which did next to nothing says little. */
static double explained_time(const Timing *timing, const char *pass, int slower, double time)
{
    double all = counted(timing, !slower, TOTAL);
    double own = counted(timing, !slower, pass);
    if (all <= 0 || counted(timing, slower, TOTAL) <= 0)
        return 0;
    double usual = timing->totals[!slower] / all;
    double for_all = (counted(timing, slower, TOTAL) - all) * usual;
    double more = counted(timing, slower, pass) - own;
    double for_own = fmax(more * usual, own > 0 ? fmin(more / own, 1) * time : 0);
    return DEARER_WORK * fmax(fmax(for_all, for_own), 0);
}

/* Scales each run's time to the pace at which the rest of the best run before went. */
static bool set_to_pace(const Timing *timing, const char *pass, GArray *const *times)
{
    g_autoptr(GArray) before = values_of(timing, 0, TOTAL, CPU_TIME);
    g_autoptr(GArray) after = values_of(timing, 1, TOTAL, CPU_TIME);
    GArray *rests[] = {before, after};
    double whole = fastest(before);
    double work[2];
    for (int side = 0; side < 2; side++) {
        g_autoptr(GArray) own = values_of(timing, side, pass, CPU_TIME);
        for (guint i = 0; i < own->len; i++)
            g_array_index(rests[side], double, i) -= g_array_index(own, double, i);
        work[side] = counted(timing, side, TOTAL) - counted(timing, side, pass);
        if (fastest(rests[side]) <= LEAST_REST * whole)
            return false;
    }
    double best[] = {fastest(before),
                     fastest(before) * (work[0] > 0 && work[1] > 0 ? work[1] / work[0] : 1)};
    for (int side = 0; side < 2; side++)
        for (guint i = 0; i < times[side]->len; i++)
            g_array_index(times[side], double, i) *=
                best[side] / g_array_index(rests[side], double, i);
    return true;
}

static bool is_for_alarm(const Timing *timing)
{
    return timing->criteria->fewest_repeats >= REPEATS_FOR_ALARM;
}

static Move move_of(const Timing *timing, const char *pass)
{
    g_autoptr(GArray) before = values_of(timing, 0, pass, timing->metric);
    g_autoptr(GArray) after = values_of(timing, 1, pass, timing->metric);
    Move move = {.row = {.pipeline = timing->sides[1]->pipeline,
                         .model = timing->sides[1]->model,
                         .pass = (char *)pass,
                         .metric = (char *)timing->metric,
                         .before = level_of(timing, before),
                         .after = level_of(timing, after),
                         .total = timing->totals[0],
                         .margin = NAN,
                         .is_stall = true}};
    Change *row = &move.row;
    move.raw = change_delta(row);
    move.is_paced = *pass && set_to_pace(timing, pass, (GArray *[]){before, after});
    if (move.is_paced) {
        row->before = median(before);
        row->after = median(after);
    }
    double sign = copysign(1, change_delta(row));
    move.raw *= sign;
    move.explained = explained_time(timing, pass, sign > 0, MIN(row->before, row->after));
    move.excess = fabs(change_delta(row)) - move.explained;
    move.is_ranked =
        timing->repeats >= (is_for_alarm(timing) ? REPEATS_TO_ALARM : REPEATS_TO_GUIDE) &&
        sign * statistics_rank_score(before, after) >
            (is_for_alarm(timing) ? ALARM_SCORE : GUIDING_SCORE);
    Difference difference = statistics_difference(before, after, TRUE);
    if (difference.degrees > 0)
        row->margin =
            statistics_critical_t(INTERVAL_ALPHA, difference.degrees) * difference.standard_error;
    return move;
}

/* A stall that just counted must not stay open because its fix just does not. */
static double total_threshold(const Timing *timing, const Move *move)
{
    bool is_gain = change_delta(&move->row) < 0;
    double threshold = fmax(TOTAL_PART * timing->totals[is_gain], TOTAL_FLOOR);
    return is_gain && timing->criteria->has_stalled ? threshold / 2 : threshold;
}

/* The more runs there are, the nearer a move has to be to its threshold to earn more. */
static bool is_near(const Timing *timing, double excess, double threshold)
{
    double part = timing->repeats < REPEATS_TO_GUIDE    ? 0.4
                  : timing->repeats < REPEATS_TO_ALARM  ? 0.6
                  : timing->repeats < REPEATS_TO_SETTLE ? 0.8
                                                        : INFINITY;
    return excess >= part * threshold;
}

static Direction direction_of(const Change *row)
{
    return change_delta(row) > 0 ? DIRECTION_SLOWER : DIRECTION_FASTER;
}

/* A pass also seems slower when the rest got faster, so its own clock has to bear it out. */
static Move judge_pass(const Timing *timing, const char *pass)
{
    Move move = move_of(timing, pass);
    Change *row = &move.row;
    double for_total = total_threshold(timing, &move);
    double own = fmax(PASS_PART * MIN(row->before, row->after),
                      fmax(PASS_SHARE * row->total, SHORTEST_STALL));
    double threshold = fmin(own, for_total);
    /* A small gain is nobody's news. */
    double wanted = change_delta(row) > 0 ? threshold : for_total;
    row->threshold = move.explained + threshold;
    if (move.is_paced && move.excess >= fmin(wanted, STRONG_PASS * for_total))
        row->suspicion = move.excess / (STRONG_PASS * for_total);
    if (move.is_ranked && move.excess >= threshold && move.raw >= threshold / 2)
        row->direction = direction_of(row);
    else if (is_near(timing, move.excess, wanted))
        row->direction = DIRECTION_UNDECIDED;
    return move;
}

/* Passes that are sure decide for the total, unless its clock says that the time only moved. */
static Change judge_total(const Timing *timing, const GArray *passes)
{
    Move move = move_of(timing, TOTAL);
    Change *row = &move.row;
    double threshold = total_threshold(timing, &move);
    double sign = copysign(1, change_delta(row));
    double delta = 0;
    double excess = 0;
    bool is_open = is_near(timing, move.excess, threshold);
    FOR_EACH_VALUE (const Move, pass, passes) {
        double own = change_is_confirmed(&pass->row) ? change_delta(&pass->row) : 0;
        delta += own;
        excess += own ? sign * copysign(pass->excess, own) : 0;
        is_open |= is_near(timing, pass->excess, threshold);
    }
    bool is_watched = sign > 0 && g_str_equal(metric_base(timing->metric), CPU_TIME);
    row->threshold = move.explained + threshold;
    if (move.excess >= (is_watched ? WEAK_TOTAL : STRONG_TOTAL) * threshold)
        row->suspicion = move.excess / (STRONG_TOTAL * threshold);
    bool is_by_passes = excess >= threshold && move.raw >= threshold / 2;
    if (is_by_passes)
        row->after = row->before + delta;
    if (is_by_passes || (move.is_ranked && move.excess >= threshold))
        row->direction = direction_of(row);
    else if (is_open || is_near(timing, excess, threshold))
        row->direction = DIRECTION_UNDECIDED;
    return *row;
}

/* What is outside the passes takes the blame for every wait for a core. */
static bool is_timed_pass(const Series *series, const char *metric)
{
    return *series->pass && g_str_equal(series->metric, metric) &&
           (*series->pass != '(' || !g_str_equal(metric, WALL_TIME));
}

void stall_judge(const CaseResult *before, const CaseResult *after, const char *metric,
                 const Criteria *criteria, GPtrArray *changes)
{
    Timing timing = {
        {before, after},
        metric,
        g_str_has_prefix(metric, RUN_PREFIX)                    ? RUN_PREFIX INSTRUCTIONS
        : case_result_find(before, TOTAL, PROCESS_INSTRUCTIONS) ? PROCESS_INSTRUCTIONS
                                                                : INSTRUCTIONS,
        criteria,
        .repeats = MIN(case_result_repeats(before, metric), case_result_repeats(after, metric))};
    for (int side = 0; side < 2; side++)
        timing.totals[side] =
            level_of(&timing, case_result_find(timing.sides[side], TOTAL, metric)->values);
    g_autoptr(GArray) passes = g_array_new(FALSE, FALSE, sizeof(Move));
    for (int side = 1; side >= 0; side--) {
        FOR_EACH (const Series, series, timing.sides[side]->series) {
            if (!is_timed_pass(series, metric) ||
                (side == 0 && case_result_find(after, series->pass, metric)))
                continue;
            Move move = judge_pass(&timing, series->pass);
            if (move.row.direction != DIRECTION_SAME)
                g_array_append_val(passes, move);
        }
    }
    Change total = judge_total(&timing, passes);
    g_ptr_array_add(changes, change_copy(&total));
    FOR_EACH_VALUE (Move, pass, passes) {
        if (change_is_confirmed(&pass->row) && !change_is_confirmed(&total))
            pass->row.direction = total.direction;
        g_ptr_array_add(changes, change_copy(&pass->row));
    }
}
