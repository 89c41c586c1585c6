#include "reports/judge/detector.h"

#include "reports/judge/conclude.h"
#include "reports/judge/ramps.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* In sigmas of one point: how far the levels beside a step may be off. */
#define LEVEL_SIGMAS 2.0

enum {
    SAME_CHANGE_POINTS = 12, /* more points can move a change, but not past the next one */
    RETURN_POINTS = 3,       /* the fewest that make a level */
    BLIND_POINTS = 100,      /* a change this near the cut lacks some of the points that judge it */
};

typedef struct {
    const Curve *curve;
    GArray *shifts;
    guint blind; /* the points before this one are not judged */
    double sigma;
} Search;

int detector_turn(const char *pass, const char *metric)
{
    return 2 * !metric_find(metric)->is_steady + !*pass;
}

/* The first point at or after a place. */
static guint point_at(const Curve *curve, int place)
{
    guint low = 0;
    for (guint high = curve->count; low < high;) {
        guint middle = (low + high) / 2;
        if (curve->places[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_near(const Curve *curve, const Shift *shift, guint at)
{
    return ABS((int)point_at(curve, shift->high) - (int)at) < SAME_CHANGE_POINTS;
}

static bool is_own(const Curve *curve, const Shift *shift)
{
    return shift->pass == curve->pass && shift->metric == curve->metric;
}

/* The detector has allowed for the noise, so the finest default threshold serves all. */
static double threshold_at(const Curve *curve, guint at, double level)
{
    bool is_weighed = curve->totals && !isnan(curve->totals[at]);
    return metric_find(INSTRUCTIONS)->threshold * fabs(is_weighed ? curve->totals[at] : level);
}

/* Noise blurs the place of a change in time, so one near a change in instructions is that one. */
static Shift *add_shift(const Search *search, guint at, double before, double after, int since)
{
    const Curve *curve = search->curve;
    bool is_worse = metric_loss(curve->metric, after - before) > 0;
    Shift shift = {.pass = curve->pass,
                   .metric = curve->metric,
                   .kind = !is_worse          ? FINDING_IMPROVEMENT
                           : since == NOWHERE ? FINDING_SLOWDOWN
                                              : FINDING_DRIFT,
                   .low = since == NOWHERE ? curve->places[at - 1] : since,
                   .high = curve->places[at],
                   .before = before,
                   .after = after,
                   .threshold = threshold_at(curve, at - 1, before),
                   .margin = LEVEL_SIGMAS * search->sigma,
                   .leads = true};
    shift.total = shift.threshold / metric_find(INSTRUCTIONS)->threshold;
    FOR_EACH_VALUE (const Shift, pass, search->shifts)
        shift.leads &= *curve->pass || pass->metric != curve->metric || pass->high != shift.high ||
                       (pass->after - pass->before) / (after - before) < LEADING_PART;
    FOR_EACH_VALUE (const Shift, count, search->shifts) {
        if (metric_find(curve->metric)->is_steady || count->kind != shift.kind || *count->pass ||
            !g_str_equal(count->metric, INSTRUCTIONS) || !is_near(curve, count, at))
            continue;
        shift.low = count->low;
        shift.high = count->high;
        shift.leads = false;
    }
    g_array_append_val(search->shifts, shift);
    return &g_array_index(search->shifts, Shift, search->shifts->len - 1);
}

/* The level of the points beside a step. The detector's reaches further, and so takes in
 * the drift on that side. It stands unless it is off by a quarter of what would count. */
static double level_beside(const double *values, double detected)
{
    double near = changepoints_median(values, LEVEL_POINTS);
    double off = 4 * fabs(near - detected);
    return off > metric_find(INSTRUCTIONS)->threshold * fabs(near) &&
                   off > changepoints_least_ramp(values, LEVEL_POINTS)
               ? near
               : detected;
}

static void add_steps(const Search *search, const GArray *steps)
{
    const Curve *curve = search->curve;
    for (guint i = 0; i < steps->len; i++) {
        const ChangePoint *step = &g_array_index(steps, ChangePoint, i);
        double threshold = threshold_at(curve, step->at - 1, step->before);
        if (step->at < search->blind || fabs(step->after - step->before) < threshold)
            continue;
        const double *there = curve->values + step->at;
        guint end = i + 1 < steps->len ? step[1].at : curve->count;
        double before = step->at >= (i > 0 ? step[-1].at : 0) + LEVEL_POINTS
                            ? level_beside(there - LEVEL_POINTS, step->before)
                            : step->before;
        double after =
            step->at + LEVEL_POINTS <= end ? level_beside(there, step->after) : step->after;
        if (fabs(after - before) >= threshold)
            add_shift(search, step->at, before, after, NOWHERE);
    }
}

/* Whether one of the total's `own` shifts holds that of a pass already. Noise can place the two
 * apart, and a gain that is entered twice would leave drift behind. */
static bool is_in_total(const GArray *own, const Shift *of_pass)
{
    int reach = of_pass->kind == FINDING_IMPROVEMENT ? SAME_CHANGE_POINTS : 1;
    FOR_EACH_VALUE (const Shift, shift, own)
        if (!*shift->pass && ABS(shift->high - of_pass->high) < reach)
            return true;
    return false;
}

static int earliest_first(gconstpointer left, gconstpointer right)
{
    return ((const Shift *)left)->high - ((const Shift *)right)->high;
}

/* In the points from `start` up to `end`, between which no other shift lies. */
static void add_ramps_between(const Search *search, Ramps *ramps, guint start, guint end,
                              int *since)
{
    const Curve *curve = search->curve;
    double level = 0;
    for (guint at = MAX(start, search->blind); at < end; at++) {
        at = start + ramps_find(ramps, curve->values + start, at - start, end - start, &level);
        if (at == end)
            return;
        const Shift *shift = add_shift(search, at, ramps->explained, level, *since);
        ramps_enter(ramps, shift->before, shift->after, shift->threshold);
        *since = curve->places[at];
    }
}

/* Goes through the known shifts, however far back. A total's include its passes'. */
static void add_ramps(const Search *search, Ramps *ramps)
{
    const Curve *curve = search->curve;
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(Shift));
    FOR_EACH_VALUE (const Shift, shift, search->shifts)
        if (is_own(curve, shift))
            g_array_append_val(known, *shift);
    FOR_EACH_VALUE (const Shift, shift, search->shifts)
        if (!*curve->pass && *shift->pass && shift->metric == curve->metric &&
            !is_in_total(known, shift))
            g_array_append_val(known, *shift);
    g_array_sort(known, earliest_first);
    int since = curve->is_cut_off ? 0 : curve->places[0];
    guint start = 0;
    FOR_EACH_VALUE (const Shift, shift, known) {
        guint at = point_at(curve, shift->high);
        add_ramps_between(search, ramps, start, at, &since);
        if (is_own(curve, shift)) {
            ramps_enter(ramps, shift->before, shift->after, shift->threshold);
            since = shift->high;
        } else {
            ramps_shift(ramps, shift->after - shift->before);
        }
        start = at;
    }
    add_ramps_between(search, ramps, start, curve->count, &since);
}

/* What is left at the tip? A slowdown that is undone within a few points becomes a burst to the
 * detector, which then shows neither change. But people have heard of it, so it stays while it is
 * young and its cost is there, and gets its way back once that is gone. Yields whether to ask
 * again.
 */
static bool keep_young(const Search *search, const Shift *rise)
{
    const Curve *curve = search->curve;
    guint start = point_at(curve, rise->high);
    FOR_EACH_VALUE (const Shift, shift, search->shifts)
        if (is_own(curve, shift) && shift->kind == rise->kind && is_near(curve, shift, start))
            return false;
    guint back = curve->count;
    while (back > 0 &&
           fabs(curve->values[back - 1] - rise->before) < fabs(rise->after - rise->before) / 2)
        back--;
    bool is_gone = curve->count - back >= RETURN_POINTS;
    bool is_undone = is_gone && back > start && back <= start + SAME_CHANGE_POINTS;
    bool is_young = !is_gone && curve->count - start < SETTLING_POINTS;
    if (is_undone || is_young)
        g_array_append_val(search->shifts, *rise);
    if (is_undone)
        add_shift(search, back, rise->after, rise->before, NOWHERE);
    return is_young;
}

int detector_search(const Curve *curve, GArray *shifts, Watch *watch)
{
    const double *values = curve->values;
    guint count = curve->count;
    Search search = {curve, shifts, .blind = curve->is_cut_off ? BLIND_POINTS : 0};
    g_autoptr(GArray) former = g_array_new(FALSE, FALSE, sizeof(Shift));
    for (guint i = shifts->len; i-- > 0;) {
        const Shift *shift = &g_array_index(shifts, Shift, i);
        if (!is_own(curve, shift) || point_at(curve, shift->high) < search.blind)
            continue;
        g_array_prepend_val(former, *shift);
        g_array_remove_index(shifts, i);
    }
    if (count == 0) {
        *watch = (Watch){0};
        return 0;
    }
    double threshold = threshold_at(curve, count - 1, values[count - 1]);
    bool is_flat = watch_is_flat(values, count, MIN(threshold, threshold_at(curve, 0, values[0])));
    g_autoptr(GArray) steps =
        is_flat ? g_array_new(FALSE, FALSE, sizeof(ChangePoint)) : changepoints_find(values, count);
    search.sigma = is_flat ? 0 : changepoints_noise(values, count);
    guint first_points =
        MIN(steps->len > 0 ? g_array_index(steps, ChangePoint, 0).at : count, LEVEL_POINTS);
    double first_level =
        curve->is_cut_off ? watch->first_level : changepoints_median(values, first_points);
    g_auto(Ramps) ramps = ramps_start(curve->metric, first_level, !curve->totals);
    /* These rise when a pass's linear part gets cheaper, and mean nothing by themselves. */
    Unit unit = metric_find(curve->metric)->unit;
    if (unit != UNIT_EXPONENT && unit != UNIT_FRACTION) {
        add_steps(&search, steps);
        add_ramps(&search, &ramps);
    }
    bool is_in_doubt = false;
    FOR_EACH_VALUE (const Shift, shift, former)
        is_in_doubt |= shift->kind == FINDING_SLOWDOWN && keep_young(&search, shift);

    const ChangePoint *last =
        steps->len > 0 ? &g_array_index(steps, ChangePoint, steps->len - 1) : NULL;
    *watch = watch_start(values, count, last, threshold);
    watch->first_level = first_level;
    if (first_points == count && count < LEVEL_POINTS) /* more points are needed for it */
        watch->recheck = LEVEL_POINTS - count;
    /* Drift may need less than a threshold more to count. */
    watch->threshold = (float)CLAMP(ramps_room(&ramps, watch->level), 0, threshold);
    watch->is_due |= is_in_doubt;
    return curve->is_cut_off ? curve->places[search.blind] : 0;
}
