#include "reports/causes/courses.h"

#include "schema/base/each.h"

#include <math.h>

/* Tables that are keyed by addresses move a pass's count by up to about this much. */
#define NOISE 0.005

enum {
    ALIKE_NAMES = 8, /* letters at their start */
};

static guint count_slices(const Course *course)
{
    return course->slices->len;
}

/* The last pass before this one, in order of first appearance, that the other course has too. */
static const char *shared_before(const Course *course, guint pass, const Course *other)
{
    while (pass-- > 0)
        if (names_find(&other->passes, names_at(&course->passes, pass)) != NO_NAME)
            return names_at(&course->passes, pass);
    return "";
}

static GArray *passes_only_in(const Course *course, const Course *other)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint pass = 0; pass < course->passes.list->len; pass++)
        if (*names_at(&course->passes, pass) != '(' &&
            names_find(&other->passes, names_at(&course->passes, pass)) == NO_NAME)
            g_array_append_val(own, pass);
    return own;
}

/* The one of `candidates`, in `other`, that stands where `pass` does. Of several there, the one
 * whose name starts alike. */
static guint counterpart(const Course *course, guint pass, const Course *other,
                         const GArray *candidates)
{
    const char *place = shared_before(course, pass, other);
    guint found[2] = {NO_NAME, NO_NAME};
    guint counts[2] = {0};
    for (guint i = 0; i < candidates->len; i++) {
        guint candidate = g_array_index(candidates, guint, i);
        bool fits[] = {g_str_equal(place, shared_before(other, candidate, course)),
                       g_ascii_strncasecmp(names_at(&course->passes, pass),
                                           names_at(&other->passes, candidate), ALIKE_NAMES) == 0};
        for (int test = 0; test < 2; test++) {
            found[test] = fits[test] ? candidate : found[test];
            counts[test] += fits[test];
        }
    }
    return counts[1] == 1 ? found[1] : counts[0] == 1 ? found[0] : NO_NAME;
}

/* The number in `after` of each pass of `before`. */
static guint *match_passes(const Course *before, Course *after)
{
    guint *numbers = g_new(guint, before->passes.list->len);
    for (guint i = 0; i < before->passes.list->len; i++)
        numbers[i] = G_MAXUINT;
    g_autoptr(GArray) gone = passes_only_in(before, after);
    g_autoptr(GArray) come = passes_only_in(after, before);
    for (guint i = 0; i < gone->len; i++) {
        guint old = g_array_index(gone, guint, i);
        guint new = counterpart(before, old, after, come);
        if (new != NO_NAME && counterpart(after, new, before, gone) == old)
            numbers[old] = new;
    }
    for (guint old = 0; old < before->passes.list->len; old++)
        if (numbers[old] == NO_NAME)
            numbers[old] = names_add(&after->passes, names_at(&before->passes, old));
    return numbers;
}

static void renumber(Course *before, Course *after, const guint *passes)
{
    g_autofree guint *units = g_new(guint, before->units.list->len);
    for (guint unit = 0; unit < before->units.list->len; unit++)
        units[unit] = names_add(&after->units, names_at(&before->units, unit));
    for (guint i = 0; i < count_slices(before); i++) {
        Slice *slice = course_slice(before, i);
        slice->pass = passes[slice->pass];
        slice->unit = units[slice->unit];
    }
}

static guint shared_measures(const Course *before, const Course *after)
{
    guint count = 0;
    while (count < MIN(before->measures.list->len, after->measures.list->len) &&
           g_str_equal(names_at(&before->measures, count), names_at(&after->measures, count)))
        count++;
    return count;
}

static void add_up(const Courses *courses, int side)
{
    for (guint i = 0; i < count_slices(courses->sides[side]); i++) {
        const Slice *slice = course_slice(courses->sides[side], i);
        PassPair *pass = courses->passes->pdata[slice->pass];
        pass->first = pass->cost[side] == 0 ? i : pass->first;
        pass->last = i;
        pass->cost[side] += slice->cost;
        pass->runs[side] += slice->starts;
    }
}

/* For each slice, the next of the same pass. `first` gets each pass's first. */
static guint *link_slices(const Course *course, guint *first, guint passes)
{
    guint *next = g_new(guint, count_slices(course));
    for (guint pass = 0; pass < passes; pass++)
        first[pass] = G_MAXUINT;
    for (guint i = count_slices(course); i-- > 0;) {
        if (course_slice(course, i)->cost == 0)
            continue;
        next[i] = first[course_slice(course, i)->pass];
        first[course_slice(course, i)->pass] = i;
    }
    return next;
}

/* A pass parts at its first slice that moved by half as much as all of it did. */
static void find_partings(const Courses *courses)
{
    guint count = courses->passes->len;
    g_autofree guint *firsts = g_new(guint, 2 * (gsize)count);
    g_autofree guint *next_old = link_slices(courses->sides[BEFORE], firsts, count);
    g_autofree guint *next_new = link_slices(courses->sides[AFTER], firsts + count, count);
    FOR_EACH (PassPair, pass, courses->passes) {
        double change = fabs(pass_gain(pass)) / fmax(pass->cost[BEFORE], pass->cost[AFTER]);
        guint old = firsts[pass->number];
        guint new = firsts[count + pass->number];
        for (; old != NOWHERE_IN_COURSE && new != NOWHERE_IN_COURSE;
             old = next_old[old], new = next_new[new]) {
            double was = course_slice(courses->sides[BEFORE], old)->cost;
            double is = course_slice(courses->sides[AFTER], new)->cost;
            if (fabs(is - was) >= change / 2 * fmax(was, is))
                break;
        }
        pass->parts = change > NOISE ? MIN(old, new) : NOWHERE_IN_COURSE;
    }
}

Courses *courses_new(Course *before, Course *after)
{
    Courses courses = {
        {before, after}, g_ptr_array_new_with_free_func(g_free), shared_measures(before, after)};
    g_autofree guint *numbers = match_passes(before, after);
    renumber(before, after, numbers);
    FOR_EACH (const char, name, after->passes.list) {
        PassPair pass = {name, name, .number = courses.passes->len};
        g_ptr_array_add(courses.passes, g_memdup2(&pass, sizeof pass));
    }
    for (guint old = 0; old < before->passes.list->len; old++)
        ((PassPair *)courses.passes->pdata[numbers[old]])->former = names_at(&before->passes, old);
    add_up(&courses, BEFORE);
    add_up(&courses, AFTER);
    find_partings(&courses);
    return g_memdup2(&courses, sizeof courses);
}

void courses_free(Courses *courses)
{
    g_ptr_array_unref(courses->passes);
    g_free(courses);
}

const PassPair *courses_find(const Courses *courses, const char *name)
{
    guint number = names_find(&courses->sides[AFTER]->passes, name);
    return number == NO_NAME ? NULL : courses->passes->pdata[number];
}

const PassPair *courses_largest_gain(const Courses *courses)
{
    const PassPair *largest = NULL;
    FOR_EACH (const PassPair, pass, courses->passes)
        if (pass_gain(pass) > (largest ? pass_gain(largest) : 0))
            largest = pass;
    return largest;
}

double *courses_gain_by_unit(const Courses *courses, const PassPair *pass)
{
    double *gains = g_new0(double, courses->sides[AFTER]->units.list->len);
    for (int side = BEFORE; side <= AFTER; side++) {
        for (guint i = 0; i < count_slices(courses->sides[side]); i++) {
            const Slice *slice = course_slice(courses->sides[side], i);
            if (!pass || slice->pass == pass->number)
                gains[slice->unit] += side == AFTER ? slice->cost : -slice->cost;
        }
    }
    return gains;
}

char *courses_unit_that_gained(const Courses *courses, const PassPair *payer)
{
    const Names *units = &courses->sides[AFTER]->units;
    g_autofree double *gains = courses_gain_by_unit(courses, payer);
    guint largest = WHOLE_PROGRAM;
    for (guint unit = 1; unit < units->list->len; unit++)
        largest = gains[unit] > gains[largest] ? unit : largest;
    return largest == WHOLE_PROGRAM ? NULL : g_strdup(names_at(units, largest));
}

Victims courses_victims(const Courses *courses, const PassPair *pass)
{
    Victims victims = {0};
    FOR_EACH (const PassPair, other, courses->passes) {
        if (other != pass && pass_can_decide(other) && other->last > pass->first &&
            other->cost[BEFORE] > 0 && pass_rise(other) > 4 * NOISE) {
            victims.count++;
            victims.gain += pass_gain(other);
        }
    }
    return victims;
}

bool pass_can_decide(const PassPair *pass)
{
    return *pass->name && *pass->name != '(';
}

double pass_gain(const PassPair *pass)
{
    return pass->cost[AFTER] - pass->cost[BEFORE];
}

double pass_rise(const PassPair *pass)
{
    return log(fmax(pass->cost[AFTER], 0) / fmax(pass->cost[BEFORE], 0));
}
