#include "reports/judge/pair.h"

#include "reports/judge/stall.h"
#include "reports/judge/step.h"
#include "schema/base/each.h"
#include "schema/counters.h"
#include "schema/metric.h"

#include <math.h>

enum {
    FIRST_ROUND = 2,     /* two repeats show the noise at all */
    NOISE_REVISIONS = 8, /* whose repeats teach a series' noise */
};

static Criteria criteria_of(const Track *track)
{
    return (Criteria){
        .thresholds = track->thresholds, .judges_stalls = true, .pairs_renames = true};
}

static bool takes_turns(const Track *track, const char *metric)
{
    Criteria criteria = criteria_of(track);
    return !metric_find(metric)->is_steady || !criteria_is_steady(&criteria, track->counters);
}

static bool is_native(const Track *track, const char *metric)
{
    return metric_find(metric)->is_native || g_str_has_prefix(metric, RUN_PREFIX) ||
           !counters_count_instructions(track->counters);
}

/* The take with the most repeats. `partner` is NULL where it does not matter. */
static const Take *find_take(const Point *point, const Rows *rows, gint64 sitting,
                             const Point *partner)
{
    const Take *best = NULL;
    FOR_EACH (const Take, take, point->takes)
        if (take->rows == rows && take->sitting.id == sitting &&
            (!partner || take->sitting.partner == partner->position) &&
            take->repeats >= (best ? best->repeats : FIRST_ROUND))
            best = take;
    return best;
}

static Pair in_sitting(Pair pair, gint64 sitting, bool is_in_turn)
{
    pair.before = find_take(pair.low, pair.rows, sitting, is_in_turn ? pair.high : NULL);
    pair.after = find_take(pair.high, pair.rows, sitting, is_in_turn ? pair.low : NULL);
    pair.runs = pair.before && pair.after ? MIN(pair.before->repeats, pair.after->repeats) : 0;
    pair.is_own = pair.runs > 0 && sitting == pair.line->sitting;
    return pair;
}

Pair pair_of(const Line *line, Track *track, const Rows *rows, const Point *low, const Point *high)
{
    Pair pair = {line,
                 track,
                 rows,
                 low,
                 high,
                 .before = point_level(low, rows),
                 .after = point_level(high, rows)};
    bool is_in_turn = takes_turns(track, rows->metric);
    for (guint i = low->takes->len; i-- > 0;) {
        const Take *take = low->takes->pdata[i];
        Pair shared = take->rows == rows && take->sitting.id
                          ? in_sitting(pair, take->sitting.id, is_in_turn)
                          : pair;
        if (shared.runs > 0)
            return shared;
    }
    return pair;
}

double pair_threshold(const Pair *pair)
{
    Criteria criteria = criteria_of(pair->track);
    const Metric *metric = metric_find(pair->rows->metric);
    double part = criteria_threshold(&criteria, pair->track->counters, pair->rows->metric);
    return part > 0 && metric->unit != UNIT_EXPONENT
               ? fmax(part * take_mean(pair->before, 0), fmax(metric->floor, DBL_MIN))
               : 0;
}

static CaseResult *result_of(const Track *track)
{
    return case_result_new(track->pipeline, track->model, track->counters, "");
}

static bool may_stall(const Pair *pair)
{
    return metric_find(pair->rows->metric)->unit == UNIT_SECONDS && pair_threshold(pair) <= 0;
}

/* Memory that only passes from one pass to another is no news. */
static bool has_telling_rows(const Pair *pair)
{
    double size = fabs(take_mean(pair->after, 0) - take_mean(pair->before, 0));
    return metric_find(pair->rows->metric)->unit == UNIT_BYTES
               ? pair_threshold(pair) > 0 && size >= pair_threshold(pair) / 2
               : pair_threshold(pair) > 0 || may_stall(pair);
}

static GArray *choose_rows(const Pair *pair)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(guint));
    bool is_stall = may_stall(pair);
    double least = NEGLIGIBLE * pair_threshold(pair);
    double floor = metric_find(pair->rows->metric)->floor;
    guint count = has_telling_rows(pair) ? MAX(pair->before->count, pair->after->count) : 1;
    for (guint row = 0; row < count; row++) {
        double before = take_mean(pair->before, row);
        double after = take_mean(pair->after, row);
        double size = fabs(after - before);
        if (row == 0 || (is_stall ? fmax(before, after) >= SHORTEST_STALL
                                  : size >= least || size >= fmax(floor, before / 2)))
            g_array_append_val(chosen, row);
    }
    return chosen;
}

static CaseResult *result_with(const Pair *pair, const Take *take, const GArray *chosen)
{
    CaseResult *result = result_of(pair->track);
    FOR_EACH_VALUE (const guint, row, chosen)
        take_copy_row(take, *row, result);
    return result;
}

/* An exponent is judged beside all the costs, and a stall beside the same rows of the others. */
static void add_other_metrics(const Pair *pair, const GArray *chosen, CaseResult *before,
                              CaseResult *after)
{
    bool is_growth = g_str_equal(pair->rows->metric, GROWTH);
    FOR_EACH (const Rows, rows, pair->track->rows) {
        if (!point_level(pair->low, rows) || !point_level(pair->high, rows))
            continue;
        Pair other = pair_of(pair->line, pair->track, rows, pair->low, pair->high);
        for (guint row = rows == pair->rows; row < (is_growth ? rows->passes->len : 1); row++) {
            take_copy_row(other.before, row, before);
            take_copy_row(other.after, row, after);
        }
        FOR_EACH_VALUE (const guint, own, chosen) {
            guint row = rows_find(rows, pair->rows->passes->pdata[*own]);
            if (row == 0 || rows == pair->rows)
                continue;
            take_copy_row(other.before, row, before);
            take_copy_row(other.after, row, after);
        }
    }
}

static GPtrArray *known_noise(const Pair *pair, const GArray *chosen)
{
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    for (guint i = pair->track->points->len; i-- > 0;)
        FOR_EACH (const Take, take, ((const Point *)pair->track->points->pdata[i])->takes)
            if (take->rows == pair->rows && take->repeats > 1 && take != pair->before &&
                take != pair->after && results->len < NOISE_REVISIONS &&
                take->sitting.id /* a twin's copy says the same again */)
                g_ptr_array_add(results, result_with(pair, take, chosen));
    return results;
}

GPtrArray *pair_compare(const Pair *pair, Rigour rigour)
{
    g_autoptr(GArray) chosen = choose_rows(pair);
    g_autoptr(CaseResult) before = result_with(pair, pair->before, chosen);
    g_autoptr(CaseResult) after = result_with(pair, pair->after, chosen);
    if (may_stall(pair) || g_str_equal(pair->rows->metric, GROWTH))
        add_other_metrics(pair, chosen, before, after);
    g_autoptr(GPtrArray) noise =
        rigour != RIGOUR_MEANS && pair->runs > 0 ? known_noise(pair, chosen) : NULL;
    bool is_alarm = rigour == RIGOUR_ALARM && !pair->line->is_at_desk;
    Criteria criteria = criteria_of(pair->track);
    criteria.series_count = is_alarm ? pair->line->series_count : 1;
    criteria.fewest_repeats = is_alarm ? REPEATS_FOR_ALARM : FIRST_ROUND;
    criteria.trusts_means = rigour == RIGOUR_MEANS;
    criteria.noise = noise;
    FOR_EACH (const ToldStep, told, pair->track->told)
        criteria.has_stalled |=
            told->aspect == pair->rows->metric && told->told->finding->kind == FINDING_SLOWDOWN;
    return compare_metric(before, after, pair->rows->metric, &criteria);
}

void pair_deltas(const Pair *pair, double *deltas, guint width)
{
    for (guint row = 0; row < width; row++) {
        deltas[row] = take_mean(pair->after, row) - take_mean(pair->before, row);
        deltas[0] -= row > 0 ? deltas[row] : 0;
    }
}

double pair_error(const Pair *pair)
{
    double squares = 0;
    guint degrees = 0;
    FOR_EACH (const Point, point, pair->track->points) {
        FOR_EACH (const Take, take, point->takes) {
            if (take->rows != pair->rows || take_mean(take, 0) <= 0)
                continue;
            for (guint i = 0; i < take->ends[0]; i++) {
                double deviation = take->values[i] / take->means[0] - 1;
                squares += deviation * deviation;
            }
            degrees += take->ends[0] - 1;
        }
    }
    return sqrt(squares / MAX(degrees, 1)) *
           hypot(take_mean(pair->before, 0) / sqrt(pair->before->repeats),
                 take_mean(pair->after, 0) / sqrt(pair->after->repeats));
}

/* Counted in a metric that every run of the kind has, so that the rounds end. */
static guint runs_taken(const Pair *pair)
{
    const char *metric = pair->rows->metric;
    Pair own = *pair;
    own.rows =
        track_find_rows(pair->track, is_native(pair->track, metric) ? WALL_TIME : INSTRUCTIONS);
    return in_sitting(own, pair->line->sitting, takes_turns(pair->track, metric)).runs;
}

bool pair_may_repeat(const Pair *pair)
{
    return runs_taken(pair) < pair->track->max_repeats;
}

/* A family's growth needs its members measured alike, so it always takes both kinds of run. */
Want pair_next_round(const Pair *pair)
{
    const Track *track = pair->track;
    guint taken = runs_taken(pair);
    guint round = FIRST_ROUND;
    while (round <= taken)
        round += round < REPEATS_FOR_ALARM ? FIRST_ROUND : round;
    bool natively = is_native(track, pair->rows->metric);
    return (Want){.kind = WANT_REPEATS,
                  .low = pair->low->position,
                  .high = pair->high->position,
                  .runs = MIN(round, track->max_repeats),
                  .is_counted = (!natively || track->is_family) &&
                                counters_count_instructions(track->counters),
                  .is_native = natively || track->is_family,
                  .is_in_turn = takes_turns(track, pair->rows->metric)};
}

/* At the desk somebody waits, and no commit is blamed, so there nothing is built twice. */
bool pair_is_built_alike(const Line *line, int low, int high)
{
    const Artifact *before = line_artifact(line, low);
    const Artifact *after = line_artifact(line, high);
    return line->is_at_desk || (before && after && before->job == after->job);
}
