/* Evidence for compilers whose passes are not marked while they run. */
#include "daemon/explain/subject.h"

#include "passes/compile/steps.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    TIMED_REPEATS = 3
};

static void add_steps(Course *course, const GPtrArray *steps)
{
    gint64 last = 0;
    FOR_EACH (const Step, step, steps) {
        Slice slice = {.pass = names_add(&course->passes, step->pass)};
        char *measure = NULL;
        gint64 size = step->size ? g_ascii_strtoll(step->size, &measure, 10) : 0;
        if (measure && course->measures.list->len == 0)
            names_add(&course->measures, g_strchug(measure));
        if (measure && names_find(&course->measures, g_strchug(measure)) == 0) {
            slice.growth[0] = size - last;
            last = size;
        }
        course_add_slice(course, slice);
    }
}

/* A pass's cost goes to its first step, or to one more at the end. */
static void add_cost(Course *course, const Series *series)
{
    guint pass = names_add(&course->passes, series->pass);
    guint at = 0;
    while (at < course->slices->len && course_slice(course, at)->pass != pass)
        at++;
    Slice *slice = at < course->slices->len ? course_slice(course, at)
                                            : course_add_slice(course, (Slice){.pass = pass});
    slice->starts = true;
    slice->cost = series_mean(series);
}

Course *course_of_result(const Subject *subject, int side, const char *metric,
                         const GPtrArray *steps)
{
    g_autoptr(CaseResult) result = subject_result(subject, side, NULL, metric);
    if (!result)
        return NULL;
    Course *course = course_new();
    if (steps)
        add_steps(course, steps);
    FOR_EACH (const Series, series, result->series)
        if (*series->pass && g_str_equal(series->metric, metric))
            add_cost(course, series);
    return course;
}

static double extreme(const Series *series, double (*choose)(double, double))
{
    double found = g_array_index(series->values, double, 0);
    for (guint i = 1; i < series->values->len; i++)
        found = choose(found, g_array_index(series->values, double, i));
    return found;
}

void explain_by_times(Subject *subject)
{
    Executor *executor = subject->explainer->executor;
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, (gpointer)subject->item);
    Repeats repeats = {.first = FIRST_UNCHECKED_REPEAT, .native = TIMED_REPEATS};
    g_autoptr(GPtrArray) old = executor->measure(executor, subject->pair.base, only, repeats, NULL);
    g_autoptr(GPtrArray) new =
        old ? executor->measure(executor, subject->pair.head, only, repeats, NULL) : NULL;
    if (!new)
        return;
    subject->explanation->is_traced = true;
    /* Even its quickest run has to be slower than every earlier one. */
    double largest = 0;
    FOR_EACH (const Series, after, ((const CaseResult *)new->pdata[0])->series) {
        const Series *before = case_result_find(old->pdata[0], after->pass, after->metric);
        double gain = extreme(after, fmin) - (before ? extreme(before, fmax) : 0);
        if (row_is_pass(after->pass) && g_str_equal(after->metric, CPU_TIME) && gain > largest) {
            largest = gain;
            explanation_set_cause(
                subject->explanation, after->pass, false,
                g_strdup("it gained most in the times that the compiler reports"));
        }
    }
}
