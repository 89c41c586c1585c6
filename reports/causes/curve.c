#include "reports/causes/curve.h"

#include <math.h>

enum {
    MOST_RUNS = 2000, /* that are aligned one by one */
    SMALL_SIZE = 4,   /* is added to both, so that one edge against three is no large ratio */
};

static bool is_of(const Slice *slice, guint unit)
{
    return unit == WHOLE_PROGRAM || slice->unit == unit;
}

static void mark_growers(const Courses *courses, const Course *course, guint unit, bool *is_shown)
{
    for (guint i = 0; i < course->slices->len; i++) {
        const Slice *slice = course_slice(course, i);
        for (guint measure = 0; is_of(slice, unit) && measure < courses->measures; measure++)
            is_shown[slice->pass] |= slice->growth[measure] != 0;
    }
}

static Slice *run_at(const GArray *runs, guint index)
{
    return &g_array_index(runs, Slice, index);
}

/* One Slice for the neighbours of one pass, or with `by_pass` for all of its own. */
static GArray *list_runs(const Courses *courses, int side, guint unit, const bool *is_shown,
                         bool by_pass)
{
    const Course *course = courses->sides[side];
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Slice));
    g_autofree guint *latest = g_new0(guint, courses->passes->len); /* 1 + its index */
    for (guint i = 0; i < course->slices->len; i++) {
        const Slice *slice = course_slice(course, i);
        if (!is_of(slice, unit) || !is_shown[slice->pass])
            continue;
        if (!latest[slice->pass] || (!by_pass && latest[slice->pass] != runs->len))
            latest[slice->pass] = g_array_append_vals(runs, &(Slice){.pass = slice->pass}, 1)->len;
        Slice *run = run_at(runs, latest[slice->pass] - 1);
        run->cost += slice->cost;
        for (guint measure = 0; measure < courses->measures; measure++)
            run->growth[measure] += slice->growth[measure];
    }
    return runs;
}

/* For each pair of tails, the length of their longest common subsequence of passes. */
static guint16 *common_lengths(const GArray *old, const GArray *new)
{
    gsize width = new->len + 1;
    guint16 *lengths = g_new0(guint16, (old->len + 1) * width);
    for (gsize i = old->len; i-- > 0;)
        for (gsize j = new->len; j-- > 0;)
            lengths[i * width + j] =
                run_at(old, i)->pass == run_at(new, j)->pass
                    ? 1 + lengths[(i + 1) * width + j + 1]
                    : MAX(lengths[(i + 1) * width + j], lengths[i * width + j + 1]);
    return lengths;
}

static void add_point(const Courses *courses, GArray *curve, const Slice *old, const Slice *new)
{
    CurvePoint point = *curve_at(curve, curve->len - 1);
    const Slice *runs[] = {[BEFORE] = old, [AFTER] = new};
    for (int side = BEFORE; side <= AFTER; side++) {
        point.cost[side] = runs[side] ? runs[side]->cost : 0;
        point.pass = runs[side] ? courses->passes->pdata[runs[side]->pass] : point.pass;
        for (guint measure = 0; runs[side] && measure < courses->measures; measure++)
            point.size[side][measure] += (double)runs[side]->growth[measure];
    }
    g_array_append_val(curve, point);
}

static GArray *align(const Courses *courses, const GArray *old, const GArray *new)
{
    GArray *curve = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(CurvePoint)), 1);
    g_autofree guint16 *lengths = common_lengths(old, new);
    gsize width = new->len + 1;
    for (gsize i = 0, j = 0; i < old->len || j < new->len;) {
        bool has_both = i < old->len && j < new->len;
        if (has_both && run_at(old, i)->pass == run_at(new, j)->pass)
            add_point(courses, curve, run_at(old, i++), run_at(new, j++));
        else if (has_both ? lengths[(i + 1) * width + j] >= lengths[i * width + j + 1]
                          : i < old->len)
            add_point(courses, curve, run_at(old, i++), NULL);
        else
            add_point(courses, curve, NULL, run_at(new, j++));
    }
    return curve;
}

GArray *curve_new(const Courses *courses, guint unit, const PassPair *watched)
{
    g_autofree bool *is_shown = g_new0(bool, courses->passes->len);
    is_shown[watched->number] = true;
    mark_growers(courses, courses->sides[BEFORE], unit, is_shown);
    mark_growers(courses, courses->sides[AFTER], unit, is_shown);
    for (bool by_pass = false;; by_pass = true) {
        g_autoptr(GArray) old = list_runs(courses, BEFORE, unit, is_shown, by_pass);
        g_autoptr(GArray) new = list_runs(courses, AFTER, unit, is_shown, by_pass);
        if (by_pass || MAX(old->len, new->len) <= MOST_RUNS)
            return align(courses, old, new);
    }
}

const CurvePoint *curve_at(const GArray *curve, guint index)
{
    return &g_array_index(curve, CurvePoint, index);
}

double curve_excess(const GArray *curve, guint index, guint measure)
{
    const CurvePoint *point = curve_at(curve, index);
    return log((fmax(point->size[AFTER][measure], 0) + SMALL_SIZE) /
               (fmax(point->size[BEFORE][measure], 0) + SMALL_SIZE));
}

double curve_jump(const GArray *curve, guint index, guint measure)
{
    return curve_excess(curve, index, measure) - curve_excess(curve, index - 1, measure);
}
