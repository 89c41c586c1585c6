#include "reports/causes/sizes.h"

#include "reports/causes/curve.h"
#include "schema/base/each.h"

#include <math.h>

/* A pass may be quadratic in its input. Once that has doubled, worse shows too. */
#define STEEPEST 2.5
#define STEEPEST_ON_DOUBLE 5.0
#define LEAST_EXCESS 0.005
/* The maker is the pass after which this part of the excess is there for good. */
#define LASTING_PART (1.0 / 3)
#define STARK_PART (2.0 / 3)
#define WEIGHED_GAIN 0.8
/* Two builds of one compiler agree this closely in this share of their work. Releases do not. */
#define SAME_COUNT 0.01
#define SAME_SHARE 0.6

enum {
    TELLING_PASSES = 5,
    WEIGHED_UNITS = 30,
    MOST_POINTS = 14,
};

typedef struct {
    bool is_same;
    bool is_larger;
    const PassPair *maker;
    bool is_stark;
} UnitEvidence;

static guint dearest_run(const GArray *curve, const PassPair *pass, double *costs)
{
    guint dearest = 0;
    for (guint i = 1; i < curve->len; i++) {
        const CurvePoint *point = curve_at(curve, i);
        if (point->pass != pass)
            continue;
        costs[BEFORE] += point->cost[BEFORE];
        costs[AFTER] += point->cost[AFTER];
        if (!dearest || point->cost[AFTER] > curve_at(curve, dearest)->cost[AFTER])
            dearest = i;
    }
    return dearest;
}

/* The least excess of its input that could account for a pass's costs. */
static double excess_needed(const PassPair *pass, const double *costs)
{
    if (pass->cost[BEFORE] <= 0)
        return G_LN2;
    double rise = costs[BEFORE] > 0 ? log(costs[AFTER] / costs[BEFORE]) : 0;
    return fmax(fmin(rise / STEEPEST, fmax(rise / STEEPEST_ON_DOUBLE, G_LN2)), LEAST_EXCESS);
}

static UnitEvidence weigh_unit(const Courses *courses, guint unit, const PassPair *payer)
{
    g_autoptr(GArray) curve = curve_new(courses, unit, payer);
    double costs[2] = {0};
    guint input = MAX(dearest_run(curve, payer, costs), 1) - 1;
    UnitEvidence evidence = {.is_same = input > 0};
    guint largest = 0;
    for (guint measure = 0; measure < courses->measures; measure++) {
        evidence.is_same &= curve_excess(curve, input, measure) == 0;
        if (curve_excess(curve, input, measure) > curve_excess(curve, input, largest))
            largest = measure;
    }
    double excess = curve_excess(curve, input, largest);
    evidence.is_larger = excess >= excess_needed(payer, costs);
    if (!evidence.is_larger)
        return evidence;
    guint made = input;
    while (curve_excess(curve, made - 1, largest) >= LASTING_PART * excess)
        made--;
    evidence.maker = curve_at(curve, made)->pass;
    evidence.is_stark = curve_jump(curve, made, largest) >= fmax(STARK_PART * excess, G_LN2);
    return evidence;
}

static guint index_of_largest(const double *values, guint count)
{
    guint largest = 0;
    for (guint i = 1; i < count; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

/* Each unit votes with the gain on it. */
static void weigh_units(const Courses *courses, const PassPair *payer, SizeEvidence *evidence)
{
    guint units = courses->sides[AFTER]->units.list->len;
    g_autofree double *gains = courses_gain_by_unit(courses, payer);
    g_autofree double *votes = g_new0(double, courses->passes->len);
    g_autofree SizeEvidence *best = g_new0(SizeEvidence, courses->passes->len);
    double whole = 0;
    for (guint unit = 0; unit < units; unit++)
        whole += fmax(gains[unit], 0);
    evidence->unit = index_of_largest(gains, units);
    double weighed = 0;
    for (guint i = 0; i < WEIGHED_UNITS && weighed < WEIGHED_GAIN * whole; i++) {
        guint unit = index_of_largest(gains, units);
        UnitEvidence own = weigh_unit(courses, unit, payer);
        evidence->same_share += own.is_same * gains[unit];
        evidence->larger_share += own.is_larger * gains[unit];
        if (own.maker && votes[own.maker->number] == 0)
            best[own.maker->number] = (SizeEvidence){.unit = unit, .is_stark = own.is_stark};
        if (own.maker)
            votes[own.maker->number] += gains[unit];
        weighed += gains[unit];
        gains[unit] = 0;
    }
    guint maker = index_of_largest(votes, courses->passes->len);
    evidence->same_share /= weighed;
    evidence->larger_share /= weighed;
    if (votes[maker] > 0) {
        evidence->maker = courses->passes->pdata[maker];
        evidence->maker_share = votes[maker] / weighed;
        evidence->unit = best[maker].unit;
        evidence->is_stark = best[maker].is_stark;
    }
}

/* The next slice from `at` on that changes a size, or the end. */
static guint next_growth(const Courses *courses, int side, guint at)
{
    static const gint64 NONE[MOST_MEASURES];
    const Course *course = courses->sides[side];
    while (at < course->slices->len &&
           memcmp(course_slice(course, at)->growth, NONE, courses->measures * sizeof *NONE) == 0)
        at++;
    return at;
}

/* Leaves in `ends` where the two courses first change a size differently, and yields the pass. */
static const PassPair *find_parting(const Courses *courses, guint *ends)
{
    for (;; ends[BEFORE]++, ends[AFTER]++) {
        guint starts[] = {ends[BEFORE], ends[AFTER]};
        const Slice *slices[2];
        for (int side = BEFORE; side <= AFTER; side++) {
            const Course *course = courses->sides[side];
            ends[side] = next_growth(courses, side, ends[side]);
            slices[side] =
                ends[side] < course->slices->len ? course_slice(course, ends[side]) : NULL;
        }
        const Slice *old = slices[BEFORE];
        const Slice *new = slices[AFTER];
        if (old && new && old->pass == new->pass &&
            old->unit ==
                new->unit &&memcmp(old->growth, new->growth,
                                   courses->measures * sizeof *old->growth) == 0)
            continue;
        if (!old && !new)
            return NULL;
        /* The other revision has passed the nearer one without a change. */
        guint distances[] = {ends[BEFORE] - starts[BEFORE], ends[AFTER] - starts[AFTER]};
        int nearer = !old || (new && distances[AFTER] <= distances[BEFORE]) ? AFTER : BEFORE;
        ends[!nearer] = MIN(starts[!nearer] + distances[nearer], ends[!nearer]);
        return courses->passes->pdata[slices[nearer]->pass];
    }
}

/* A few passes may agree between releases too, so they tell only if `is_plausible`. */
static bool have_same_counts(const Courses *courses, const guint *ends, const PassPair *parting,
                             const PassPair *payer, bool is_plausible)
{
    g_autofree double(*costs)[2] = g_malloc0_n(courses->passes->len, sizeof *costs);
    for (int side = BEFORE; side <= AFTER; side++)
        for (guint i = 0; i < ends[side]; i++)
            costs[course_slice(courses->sides[side], i)->pass][side] +=
                course_slice(courses->sides[side], i)->cost;
    guint count = 0;
    double same = 0;
    double whole = 0;
    FOR_EACH (const PassPair, pass, courses->passes) {
        const double *own = costs[pass->number];
        double weight = pass != parting && pass != payer && pass_can_decide(pass) ? own[BEFORE] : 0;
        whole += weight;
        count += weight > 0;
        same += fabs(own[AFTER] - own[BEFORE]) <= SAME_COUNT * own[BEFORE] ? weight : 0;
    }
    return same >= SAME_SHARE * whole && (count >= TELLING_PASSES || is_plausible);
}

SizeEvidence sizes_weigh(const Courses *courses, const PassPair *payer)
{
    SizeEvidence evidence = {0};
    if (courses->measures == 0)
        return evidence;
    weigh_units(courses, payer, &evidence);
    guint ends[2] = {0};
    const PassPair *parting = find_parting(courses, ends);
    evidence.is_one_compiler = have_same_counts(
        courses, ends, parting, payer, !parting || parting == evidence.maker || parting == payer);
    evidence.first = evidence.is_one_compiler ? parting : NULL;
    return evidence;
}

Excess sizes_left_by(const Courses *courses, guint unit, const PassPair *pass)
{
    g_autoptr(GArray) curve = curve_new(courses, unit, pass);
    Excess excess = {.factor = 1};
    double highest = 0;
    for (guint i = 1; i < curve->len; i++) {
        const CurvePoint *point = curve_at(curve, i);
        for (guint measure = 0; point->pass == pass && measure < courses->measures; measure++) {
            /* The first measure is the plainest, so another has to stand out. */
            double jump = fmin(curve_jump(curve, i, measure), curve_excess(curve, i, measure)) /
                          (measure ? 2 : 1);
            if (jump > highest && point->size[BEFORE][measure] > 0) {
                highest = jump;
                excess =
                    (Excess){measure, point->size[AFTER][measure] / point->size[BEFORE][measure]};
            }
        }
    }
    return excess;
}

/* Points at which the revisions move apart weigh most. */
static double weight_of(const GArray *curve, guint index, guint measure, const PassPair *pass)
{
    const CurvePoint *point = curve_at(curve, index);
    double moves[2];
    for (int side = BEFORE; side <= AFTER; side++)
        moves[side] = point->size[side][measure] - point[-1].size[side][measure];
    double weight =
        fabs(moves[AFTER] - moves[BEFORE]) + fmax(fabs(moves[BEFORE]), fabs(moves[AFTER]));
    return weight * (point->pass == pass ? MOST_POINTS : 1);
}

void sizes_draw(const Courses *courses, guint unit, guint measure, const PassPair *pass,
                const PassPair *payer, SizeCurve *drawn)
{
    g_autoptr(GArray) curve = curve_new(courses, unit, payer);
    g_autofree double *weights = g_new0(double, curve->len);
    g_autofree bool *is_drawn = g_new0(bool, curve->len);
    for (guint i = 1; i < curve->len; i++)
        weights[i] = weight_of(curve, i, measure, pass);
    is_drawn[dearest_run(curve, payer, (double[2]){0})] = true;
    for (guint count = 0, i; count < MOST_POINTS && (i = index_of_largest(weights, curve->len));
         count++) {
        is_drawn[i] = true;
        weights[i] = 0;
    }
    for (guint i = 1; i < curve->len; i++) {
        const CurvePoint *point = curve_at(curve, i);
        if (is_drawn[i])
            size_curve_add(drawn, point->pass->name, point->size[BEFORE][measure],
                           point->size[AFTER][measure]);
    }
    const Course *names = courses->sides[AFTER];
    if (drawn->points->len > 1) {
        drawn->measure = g_strdup(names_at(&names->measures, measure));
        drawn->unit = unit == WHOLE_PROGRAM ? NULL : g_strdup(names_at(&names->units, unit));
    }
}
