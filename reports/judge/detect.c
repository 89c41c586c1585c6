#include "reports/judge/detect.h"

#include "reports/judge/detector.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/metric.h"
#include "schema/series_key.h"

#include <math.h>

static void change_clear(gpointer data)
{
    g_free(((Detected *)data)->series);
}

static int compare_changes(gconstpointer left, gconstpointer right)
{
    const Detected *a = left;
    const Detected *b = right;
    if (a->loss != b->loss)
        return a->loss > b->loss ? -1 : 1;
    return g_strcmp0(a->series, b->series);
}

/* The `series` cell, with those of the other columns that tell series apart. */
static char *series_name(const Sheet *sheet, guint row)
{
    GString *name = g_string_new(NULL);
    for (Column column = COLUMN_MACHINE; column <= COLUMN_METRIC; column++)
        if (*sheet_cell(sheet, row, column))
            g_string_append_printf(name, name->len ? " | %s" : "%s",
                                   sheet_cell(sheet, row, column));
    return g_string_free(name, FALSE);
}

/* The samples of one series, with one point for each revision. */
typedef struct {
    guint row;
    Curve curve;
    GArray *places;
    GArray *values;
} SheetSeries;

static void series_free(gpointer data)
{
    SheetSeries *series = data;
    g_array_unref(series->places);
    g_array_unref(series->values);
    g_free(series);
}

static SheetSeries *series_new(const Sheet *sheet, const Sample *samples, guint count)
{
    SheetSeries series = {.row = samples->row,
                          .places = g_array_new(FALSE, FALSE, sizeof(int)),
                          .values = g_array_new(FALSE, FALSE, sizeof(double))};
    for (guint from = 0, to = 0; from < count; from = to) {
        int place = (int)samples[from].revision->position;
        guint points = series.places->len;
        for (; to < count && (int)samples[to].revision->position == place; to++)
            g_array_append_val(series.values, samples[to].value);
        /* The repeats gather behind the points so far, and their median takes their place. */
        double *repeats = &g_array_index(series.values, double, points);
        *repeats = to - from > 1 ? changepoints_median(repeats, to - from) : *repeats;
        g_array_set_size(series.values, points + 1);
        g_array_append_val(series.places, place);
    }
    series.curve =
        (Curve){g_intern_string(sheet_cell(sheet, series.row, COLUMN_PASS)),
                g_intern_string(sheet_cell(sheet, series.row, COLUMN_METRIC)), series.places->len,
                (const int *)series.places->data, .values = (const double *)series.values->data};
    return g_memdup2(&series, sizeof series);
}

/* The values of the pass's total at its places; NULL without one. */
static double *totals_for(const GPtrArray *all, const Curve *curve)
{
    FOR_EACH (const SheetSeries, series, all) {
        const Curve *total = &series->curve;
        if (!*curve->pass || *total->pass || total->metric != curve->metric)
            continue;
        double *totals = g_new(double, curve->count);
        for (guint i = 0, at = 0; i < curve->count; i++) {
            while (at + 1 < total->count && total->places[at] < curve->places[i])
                at++;
            totals[i] = total->places[at] == curve->places[i] ? total->values[at] : NAN;
        }
        return totals;
    }
    return NULL;
}

static int by_turn(gconstpointer left, gconstpointer right)
{
    const Curve *a = &(*(SheetSeries *const *)left)->curve;
    const Curve *b = &(*(SheetSeries *const *)right)->curve;
    return detector_turn(a->pass, a->metric) - detector_turn(b->pass, b->metric);
}

static void detect_in_case(const Timeline *timeline, GPtrArray *all,
                           const TimelineRevision *const *revisions, GArray *changes)
{
    g_autoptr(GArray) shifts = g_array_new(FALSE, FALSE, sizeof(Shift));
    g_ptr_array_sort(all, by_turn);
    FOR_EACH (SheetSeries, series, all) {
        guint first = shifts->len;
        g_autofree double *totals = totals_for(all, &series->curve);
        series->curve.totals = totals;
        detector_search(&series->curve, shifts, &(Watch){0});
        for (guint i = first; i < shifts->len; i++) {
            const Shift *shift = &g_array_index(shifts, Shift, i);
            Detected change = {.series = series_name(timeline->sheet, series->row),
                               .model = sheet_cell(timeline->sheet, series->row, COLUMN_MODEL),
                               .metric = shift->metric,
                               .revision = revisions[shift->high],
                               .before = shift->before,
                               .after = shift->after,
                               .fraction = (shift->after - shift->before) / fabs(shift->before)};
            g_array_append_val(changes, change);
        }
    }
}

static bool detect(const Timeline *timeline, GArray *changes, GError **error)
{
    const Sheet *sheet = timeline->sheet;
    const Sample *samples = &g_array_index(timeline->samples, Sample, 0);
    guint count = timeline->samples->len;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(series_free);
    g_autoptr(GHashTable) cases = series_table_of_lists();
    g_autofree const TimelineRevision **revisions =
        g_new(const TimelineRevision *, timeline->revisions->len);
    for (guint from = 0, to = 0; from < count; from = to) {
        for (; to < count && samples[to].series == samples[from].series; to++) {
            if (!*samples[to].revision->name)
                return fail(error, ERROR_INPUT, "line %u: a value has no revision; fill it in",
                            sheet_line(sheet, samples[to].row));
            revisions[samples[to].revision->position] = samples[to].revision;
        }
        guint row = samples[from].row;
        SeriesKey key = {sheet_cell(sheet, row, COLUMN_PIPELINE),
                         sheet_cell(sheet, row, COLUMN_MODEL),
                         .counters = sheet_cell(sheet, row, COLUMN_COUNTERS),
                         .machine = sheet_cell(sheet, row, COLUMN_MACHINE)};
        g_ptr_array_add(owned, series_new(sheet, samples + from, to - from));
        g_ptr_array_add(series_table_list(cases, key), owned->pdata[owned->len - 1]);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, cases);
    for (gpointer all; g_hash_table_iter_next(&each, NULL, &all);)
        detect_in_case(timeline, all, revisions, changes);
    return true;
}

static void put_worst_first(GArray *changes, Directions *directions)
{
    for (guint i = 0; i < changes->len; i++) {
        Detected *change = &g_array_index(changes, Detected, i);
        g_autofree char *metric = directions_name(directions, change->model, change->metric);
        change->loss = metric_loss(metric, change->fraction);
    }
    g_array_sort(changes, compare_changes);
}

GArray *detect_changes(const Timeline *timeline, Directions *directions, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Detected));
    g_array_set_clear_func(changes, change_clear);
    if (!detect(timeline, changes, error))
        return NULL;
    put_worst_first(changes, directions);
    return g_steal_pointer(&changes);
}
