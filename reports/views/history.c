#include "reports/views/history.h"

#include "schema/base/each.h"

#include <math.h>

enum {
    STACKED_PASSES = 7
};

static const HistoryPoint *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, HistoryPoint, index);
}

const HistoryPoint *points_last(const GArray *points)
{
    return point_at(points, points->len - 1);
}

/* How a series went from one point to the next, as a ratio. A new toolchain's own step is no change
 * of the compiler's. */
static double step_between(const HistoryPoint *earlier, const HistoryPoint *later)
{
    double reached = later->starts_toolchain ? later->former_value : later->value;
    return isnan(reached) ? 1 : reached / earlier->value;
}

double points_change(const GArray *points)
{
    const HistoryPoint *first = point_at(points, 0);
    double ratio = 1;
    for (guint i = 1; i < points->len; i++) {
        const HistoryPoint *point = point_at(points, i);
        if (!point->starts_toolchain)
            continue;
        ratio *= point[-1].value / first->value * step_between(point - 1, point);
        first = point;
    }
    double last = points_last(points)->value;
    return (last == first->value ? ratio : ratio * last / first->value) - 1;
}

double points_extreme(const GArray *points, double (*choose)(double, double))
{
    double extreme = NAN;
    FOR_EACH_VALUE (const HistoryPoint, point, points)
        extreme = choose(extreme, point->value);
    return extreme;
}

double histories_value_at(const GPtrArray *histories, const char *hash)
{
    double value = NAN;
    FOR_EACH (const SeriesHistory, history, histories)
        FOR_EACH_VALUE (const HistoryPoint, point, history->points)
            if (g_strcmp0(point->hash, hash) == 0)
                value = point->value;
    return value;
}

static guint index_of(const GArray *revisions, const HistoryPoint *point)
{
    guint index = 0;
    g_array_binary_search((GArray *)revisions, point, point_compare, &index);
    return index;
}

/* One HistoryPoint for each revision that any of the series has. */
static GArray *revisions_of(const GPtrArray *histories)
{
    GArray *revisions = g_array_new(FALSE, FALSE, sizeof(HistoryPoint));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* position -> index + 1 */
    FOR_EACH (const SeriesHistory, history, histories) {
        FOR_EACH_VALUE (const HistoryPoint, point, history->points) {
            gpointer position = GINT_TO_POINTER(point->position);
            guint known = GPOINTER_TO_UINT(g_hash_table_lookup(seen, position));
            if (known)
                g_array_index(revisions, HistoryPoint, known - 1).starts_toolchain |=
                    point->starts_toolchain;
            else
                g_hash_table_insert(
                    seen, position,
                    GUINT_TO_POINTER(g_array_append_vals(revisions, point, 1)->len));
        }
    }
    g_array_sort(revisions, point_compare);
    return revisions;
}

GArray *trend_of(const GPtrArray *histories)
{
    GArray *trend = revisions_of(histories);
    g_autofree double *steps = g_new0(double, trend->len);
    g_autofree guint *members = g_new0(guint, trend->len);
    FOR_EACH (const SeriesHistory, history, histories) {
        const HistoryPoint *last = NULL;
        guint at = 0;
        FOR_EACH_VALUE (const HistoryPoint, point, history->points) {
            if (!(point->value > 0))
                continue;
            while (point_at(trend, at)->position < point->position)
                members[++at] += last != NULL;
            if (last && step_between(last, point) > 0)
                steps[at] += log(step_between(last, point));
            last = point;
        }
    }
    double level = 0;
    for (guint i = 0; i < trend->len; i++) {
        HistoryPoint *point = &g_array_index(trend, HistoryPoint, i);
        level += members[i] ? steps[i] / members[i] : 0;
        point->value = point->former_value = exp(level);
    }
    return trend;
}

static void curve_free(gpointer data)
{
    Curve *curve = data;
    g_free(curve->name);
    g_free(curve->values);
    g_free(curve);
}

/* Takes `revisions`. */
static Chart *chart_new(GArray *revisions, const char *metric)
{
    Chart chart = {metric, revisions, .curves = g_ptr_array_new_with_free_func(curve_free)};
    return g_memdup2(&chart, sizeof chart);
}

void chart_free(Chart *chart)
{
    g_array_unref(chart->revisions);
    g_ptr_array_unref(chart->curves);
    g_clear_pointer(&chart->findings, g_ptr_array_unref);
    g_clear_pointer(&chart->pins, g_ptr_array_unref);
    g_free(chart);
}

/* Takes `name`, and yields the values, which start as `fill`. */
static double *add_curve(Chart *chart, char *name, double fill)
{
    Curve curve = {name, g_new(double, chart->revisions->len)};
    for (guint i = 0; i < chart->revisions->len; i++)
        curve.values[i] = fill;
    g_ptr_array_add(chart->curves, g_memdup2(&curve, sizeof curve));
    return curve.values;
}

char *history_label(const SeriesHistory *history)
{
    GString *label = g_string_new(NULL);
    g_string_printf(label, "%s, %s", history->counters, history->machine);
    if (history->definition_number > 1)
        g_string_append_printf(label, ", definition %d", history->definition_number);
    return g_string_free(label, FALSE);
}

static void add_series(Chart *chart, const SeriesHistory *history)
{
    g_autofree char *label = history_label(history);
    int toolchains = 1;
    double *values = NULL;
    FOR_EACH_VALUE (const HistoryPoint, point, history->points) {
        guint at = index_of(chart->revisions, point);
        if (!values)
            values = add_curve(chart, g_strdup(label), NAN);
        if (point->starts_toolchain) {
            values[at] = point->former_value;
            values =
                add_curve(chart, g_strdup_printf("%s, toolchain %d", label, ++toolchains), NAN);
        }
        values[at] = point->value;
    }
}

Chart *chart_of_series(const GPtrArray *histories)
{
    g_autoptr(GArray) revisions = revisions_of(histories);
    if (revisions->len == 0)
        return NULL;
    const SeriesHistory *first = histories->pdata[0];
    Chart *chart = chart_new(g_steal_pointer(&revisions), first->metric);
    FOR_EACH (const SeriesHistory, history, histories)
        add_series(chart, history);
    return chart;
}

static Chart *chart_of_trend(const GArray *trend)
{
    if (trend->len == 0)
        return NULL;
    Chart *chart = chart_new(g_array_copy((GArray *)trend), NULL);
    double *values = add_curve(chart, g_strdup("geometric mean"), NAN);
    for (guint i = 0; i < trend->len; i++)
        values[i] = point_at(trend, i)->value;
    return chart;
}

typedef struct {
    const SeriesHistory *history;
    double rank;
} Ranked;

static int highest_rank_first(gconstpointer left, gconstpointer right)
{
    double a = ((const Ranked *)left)->rank;
    double b = ((const Ranked *)right)->rank;
    return (a < b) - (a > b);
}

/* The costliest of a case's passes, always with `chosen`, and what the total has beyond them. */
static Chart *chart_of_passes(const SeriesHistory *total, const GPtrArray *passes,
                              const char *chosen)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(Ranked));
    FOR_EACH (const SeriesHistory, pass, passes) {
        bool is_chosen = g_str_equal(pass->pass, chosen);
        Ranked ranked = {pass, is_chosen ? INFINITY : points_extreme(pass->points, fmax)};
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, highest_rank_first);
    g_array_set_size(ranking, MIN(ranking->len, STACKED_PASSES));
    Chart *chart = chart_new(g_array_copy(total->points), total->metric);
    chart->is_stacked = true;
    FOR_EACH_VALUE (const Ranked, ranked, ranking) {
        double *values = add_curve(chart, g_strdup(ranked->history->pass), 0);
        guint at;
        FOR_EACH_VALUE (const HistoryPoint, point, ranked->history->points)
            if (g_array_binary_search(chart->revisions, point, point_compare, &at))
                values[at] = fmax(point->value, 0);
    }
    double *rest = add_curve(chart, NULL, 0);
    for (guint at = 0; at < total->points->len; at++) {
        double stacked = 0;
        FOR_EACH (const Curve, curve, chart->curves)
            stacked += curve->values[at];
        rest[at] = fmax(point_at(total->points, at)->value - stacked, 0);
    }
    return chart;
}

HistoryView history_view_of_pipeline(GPtrArray *histories)
{
    g_autoptr(GArray) trend = trend_of(histories);
    HistoryView view = {histories, g_ptr_array_new(), .chart = chart_of_trend(trend)};
    FOR_EACH (SeriesHistory, history, histories)
        if (history->points->len > 0)
            g_ptr_array_add(view.listed, history);
    return view;
}

/* Series are never mixed, so the passes are those that were measured last. */
HistoryView history_view_of_case(GPtrArray *histories, const char *pass)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const SeriesHistory *total = NULL;
    FOR_EACH (SeriesHistory, history, histories) {
        if (g_str_equal(history->pass, pass))
            g_ptr_array_add(chosen, history);
        if (!*history->pass && history->points->len > 0 &&
            (!total ||
             points_last(history->points)->position >= points_last(total->points)->position))
            total = history;
    }
    HistoryView view = {histories, g_ptr_array_new(), true, .chart = chart_of_series(chosen)};
    FOR_EACH (SeriesHistory, history, histories)
        if (*history->pass && history->points->len > 0 &&
            (!total || history->track == total->track))
            g_ptr_array_add(view.listed, history);
    if (total && view.listed->len > 0 && metric_adds_up(total->metric))
        view.stack = chart_of_passes(total, view.listed, pass);
    return view;
}

void history_view_clear(HistoryView *view)
{
    g_clear_pointer(&view->histories, g_ptr_array_unref);
    g_clear_pointer(&view->listed, g_ptr_array_unref);
    g_clear_pointer(&view->chart, chart_free);
    g_clear_pointer(&view->stack, chart_free);
}
