#include "reports/judge/stall.h"

#include "reports/judge/statistics.h"
#include "schema/metric.h"

#include <math.h>

/* A true doubling is seldom measured below the first ratio, and never below the second. */
#define STALL_RATIO 1.75
#define CLEARING_RATIO 1.4
/* One chance in 10,000. Noise seldom meets the ratio too, so that need not be shared out. */
#define STALL_SCORE 3.72
#define INTERVAL_ALPHA 0.01

enum {
    REPEATS_TO_CLEAR = 4, /* one of so many runs has mostly had the machine to itself */
    REPEATS_TO_ALARM = 12,
};

static double fastest(const Series *series)
{
    double least = INFINITY;
    for (guint i = 0; i < series->values->len; i++)
        least = MIN(least, g_array_index(series->values, double, i));
    return least;
}

/* By how much the work that was counted has grown; 1 where nothing was. */
static double counted_ratio(const CaseResult *before, const CaseResult *after, const char *metric)
{
    const char *count =
        g_str_has_prefix(metric, RUN_PREFIX) ? RUN_PREFIX INSTRUCTIONS : INSTRUCTIONS;
    if (g_str_equal(count, INSTRUCTIONS) && case_result_find(before, TOTAL, PROCESS_INSTRUCTIONS))
        count = PROCESS_INSTRUCTIONS;
    const Series *old = case_result_find(before, TOTAL, count);
    const Series *new = case_result_find(after, TOTAL, count);
    return old && new && series_mean(old) > 0 ? series_mean(new) / series_mean(old) : 1;
}

Change *stall_judge(const CaseResult *before, const CaseResult *after, const char *metric,
                    bool is_for_alarm)
{
    const Series *old = case_result_find(before, TOTAL, metric);
    const Series *new = case_result_find(after, TOTAL, metric);
    Change row = {.pipeline = after->pipeline,
                  .model = after->model,
                  .pass = TOTAL,
                  .metric = (char *)metric,
                  .before = fastest(old),
                  .after = fastest(new),
                  .total = fastest(old),
                  .margin = NAN,
                  .direction = DIRECTION_UNDECIDED,
                  .is_stall = true};
    bool has_risen = row.after > row.before;
    double ratio = counted_ratio(before, after, metric);
    double lower = MIN(row.before, row.after);
    double explained = MAX(has_risen ? ratio : 1 / ratio, 1);
    row.threshold = MAX(lower * (STALL_RATIO * explained - 1), metric_find(metric)->floor);

    double size = fabs(change_delta(&row));
    guint repeats = MIN(old->values->len, new->values->len);
    Difference difference = statistics_difference(old->values, new->values, TRUE);
    if (difference.degrees > 0)
        row.margin =
            statistics_critical_t(INTERVAL_ALPHA, difference.degrees) * difference.standard_error;
    if (size < row.threshold) {
        bool is_far = size < row.threshold * (CLEARING_RATIO - 1) / (STALL_RATIO - 1);
        if (repeats >= (is_far ? REPEATS_TO_CLEAR : REPEATS_TO_ALARM))
            row.direction = DIRECTION_SAME;
    } else if (repeats >= (is_for_alarm ? REPEATS_TO_ALARM : REPEATS_TO_CLEAR)) {
        double score = statistics_rank_score(old->values, new->values) * (has_risen ? 1 : -1);
        if (!is_for_alarm || score > STALL_SCORE)
            row.direction = has_risen ? DIRECTION_SLOWER : DIRECTION_FASTER;
    }
    return change_copy(&row);
}
