#include "daemon/imports/shifts.h"

#include "reports/judge/books.h"
#include "reports/judge/cost_steps.h"
#include "reports/judge/detector.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

static SeriesKey key_of(const SeriesHistory *series)
{
    return (SeriesKey){series->pipeline, series->model, .machine = series->machine};
}

/* The first release did not say of which track a step was. */
static bool is_of_track(const ToldStep *told, const SeriesHistory *series)
{
    return !finding_is_failure(told->told->finding) &&
           (!told->series || told->series == series->track);
}

GArray *shifts_told(Imports *imports, const SeriesHistory *series)
{
    GArray *shifts = g_array_new(FALSE, FALSE, sizeof(Shift));
    const GPtrArray *all = imports_told(imports, key_of(series));
    FOR_EACH (const ToldStep, told, all) {
        Shift shift = {told->pass,   told->aspect, told->told->finding->kind,
                       told->low,    told->high,   told->before,
                       told->after,  told->total,  told->threshold,
                       told->margin, true};
        if (is_of_track(told, series) && told->high != NOWHERE)
            g_array_append_val(shifts, shift);
    }
    return shifts;
}

static double total_at(const SeriesHistory *total, const HistoryPoint *point)
{
    const HistoryPoint *found =
        total->points->len > 0
            ? bsearch(point, total->points->data, total->points->len, sizeof *point, point_compare)
            : NULL;
    return found ? found->value : NAN;
}

/* The same program cannot have become slower, so its machine has changed. */
static bool has_one_program(const Imports *imports, const SeriesHistory *series, const Shift *shift)
{
    const Branch *branch = imports->line->branch;
    gint64 before = store_output(imports->store, branch_hash(branch, shift->low), series->track);
    return before &&
           before == store_output(imports->store, branch_hash(branch, shift->high), series->track);
}

static Step *step_of(const Imports *imports, Track *track, const SeriesHistory *series,
                     const Shift *shift)
{
    Step *step = step_new(track, shift->kind, shift->metric, shift->low, shift->high);
    if (has_one_program(imports, series, shift)) {
        step->kind = FINDING_MACHINE_CHANGE;
        step->message = g_strdup("The program's hash is the same, so the machine has changed.");
    }
    step_set_names(step, track_rows(track, shift->metric));
    step->series = series->track;
    step->pass = shift->pass;
    step->size = step->delta[0] = metric_loss(shift->metric, shift->after - shift->before);
    step->margin = step->own_margin = shift->margin;
    step->threshold = shift->threshold;
    Change row = {.pipeline = series->pipeline,
                  .model = series->model,
                  .pass = series->pass,
                  .metric = series->metric,
                  .machine = series->machine,
                  .before = shift->before,
                  .after = shift->after,
                  .margin = NAN,
                  .total = shift->total,
                  .threshold = shift->threshold,
                  .leads = shift->leads};
    g_ptr_array_add(step->rows, change_copy(&row));
    return step;
}

/* Each series has books of its own. Steps before `judged` are as they were told. */
static void add_steps(Imports *imports, const SeriesHistory *series, const Curve *curve,
                      const GArray *shifts, int judged)
{
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    const GPtrArray *all = imports_told(imports, key_of(series));
    FOR_EACH (ToldStep, one, all)
        if (is_of_track(one, series) && one->pass == curve->pass && one->aspect == curve->metric)
            g_ptr_array_add(told, one);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    FOR_EACH (ToldStep, one, told) {
        one->fixed = one->fixed < judged ? one->fixed : NOWHERE;
        if (one->high >= judged || one->high == NOWHERE)
            g_hash_table_add(imports_books(imports, key_of(series))->answered, one);
    }
    FOR_EACH_VALUE (const Shift, shift, shifts) {
        if (shift->pass != curve->pass || shift->metric != curve->metric)
            continue;
        Books *books = imports_books(imports, key_of(series));
        Step *step = step_of(imports, books->track, series, shift);
        FOR_EACH (const ToldStep, one, told)
            step->told = one->low == step->low && one->high == step->high ? one : step->told;
        step->is_silent = step->told && step->told->fixed != NOWHERE;
        g_ptr_array_add(books->steps, step);
        if (step->kind != FINDING_MACHINE_CHANGE)
            g_ptr_array_add(steps, step);
    }
    steps_sort(steps);
    if (steps->len > 0)
        books_balance(
            &(Setting){imports->line, imports_books(imports, key_of(series))->steps, NULL}, steps);
}

void shifts_search(Imports *imports, const SeriesHistory *series, const SeriesHistory *total,
                   bool is_cut_off, GArray *shifts, Watch *watch)
{
    guint count = series->points->len;
    g_autofree int *places = g_new(int, count);
    g_autofree double *values = g_new(double, count);
    g_autofree double *totals = total ? g_new(double, count) : NULL;
    for (guint i = 0; i < count; i++) {
        const HistoryPoint *point = &g_array_index(series->points, HistoryPoint, i);
        places[i] = branch_position(imports->line->branch, point->hash);
        values[i] = point->value;
        if (totals)
            totals[i] = total_at(total, point);
    }
    Curve curve = {g_intern_string(series->pass),
                   g_intern_string(series->metric),
                   count,
                   places,
                   values,
                   totals,
                   is_cut_off};
    add_steps(imports, series, &curve, shifts, detector_search(&curve, shifts, watch));
}
