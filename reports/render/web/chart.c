#include "reports/render/web/chart.h"

#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    STACKED_PASSES = 7,
    SPARKLINE_POINTS = 120,
};

static const Point *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, Point, index);
}

/* One Point for each revision that any of the series has. */
static GArray *revisions_of(const GPtrArray *histories)
{
    GArray *revisions = g_array_new(FALSE, FALSE, sizeof(Point));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (const SeriesHistory, history, histories)
        for (guint i = 0; i < history->points->len; i++)
            if (g_hash_table_add(seen, GINT_TO_POINTER(point_at(history->points, i)->position)))
                g_array_append_vals(revisions, point_at(history->points, i), 1);
    g_array_sort(revisions, point_compare);
    return revisions;
}

/* Fills `values` with the series' value at each of the revisions, or NAN. */
static void align(const GArray *points, const GArray *revisions, double *values)
{
    for (guint i = 0, next = 0; i < revisions->len; i++) {
        int position = point_at(revisions, i)->position;
        while (next < points->len && point_at(points, next)->position < position)
            next++;
        bool has_point = next < points->len && point_at(points, next)->position == position;
        values[i] = has_point ? point_at(points, next)->value : NAN;
    }
}

GArray *chart_trend(const GPtrArray *histories)
{
    GArray *trend = revisions_of(histories);
    g_autofree double *values = g_new0(double, trend->len);
    g_autofree double *steps = g_new0(double, trend->len);
    g_autofree guint *members = g_new0(guint, trend->len);
    FOR_EACH (const SeriesHistory, history, histories) {
        align(history->points, trend, values);
        for (guint i = 0, last = G_MAXUINT; i < trend->len; i++) {
            if (!(values[i] > 0))
                continue;
            if (last < i)
                steps[i] += log(values[i] / values[last]);
            for (; last < i; last++)
                members[last + 1]++;
            last = i;
        }
    }
    double level = 0;
    for (guint i = 0; i < trend->len; i++) {
        level += members[i] ? steps[i] / members[i] : 0;
        g_array_index(trend, Point, i).value = exp(level);
    }
    return trend;
}

json_t *chart_span(const GArray *points)
{
    const Point *first = point_at(points, 0);
    const Point *last = point_at(points, points->len - 1);
    return json_pack("{so so so si so so}", "before", json_figure(first->value), "after",
                     json_figure(last->value), "change",
                     json_figure(last->value == first->value ? 0 : last->value / first->value - 1),
                     "revisions", points->len, "base", json_text(first->hash), "head",
                     json_text(last->hash));
}

static double extreme_of(const GArray *points, double (*choose)(double, double))
{
    double extreme = NAN;
    for (guint i = 0; i < points->len; i++)
        extreme = choose(extreme, point_at(points, i)->value);
    return extreme;
}

json_t *chart_sparkline(const GArray *points, double flattest)
{
    double lowest = extreme_of(points, fmin);
    double highest = extreme_of(points, fmax);
    double height = fmax(highest - lowest, fmax(flattest * fabs(highest), DBL_MIN));
    guint steps = CLAMP(points->len - 1, 1, SPARKLINE_POINTS);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i <= steps; i++) {
        double value = point_at(points, (guint64)i * (points->len - 1) / steps)->value;
        g_string_append_printf(line, "%.1f,%.1f ", 100.0 * i / steps,
                               50 - 100 * (value - (lowest + highest) / 2) / height);
    }
    return json_string(line->str);
}

static const char *unit_of(const char *metric)
{
    switch (metric_find(metric)->unit) {
    case UNIT_SECONDS:
        return "seconds";
    case UNIT_BYTES:
        return "bytes";
    case UNIT_EXPONENT:
        return "exponent";
    case UNIT_FRACTION:
        return "fraction";
    default:
        return "count";
    }
}

static json_t *chart_new(const GArray *revisions, const char *unit)
{
    json_t *list = json_array();
    for (guint i = 0; i < revisions->len; i++) {
        const Point *point = point_at(revisions, i);
        json_array_append_new(list,
                              json_pack("[ooI]", json_text(point->hash), json_text(point->subject),
                                        (json_int_t)point->committed));
    }
    return json_pack("{ss so s[]}", "unit", unit, "revisions", list, "lines");
}

static void add_line(json_t *chart, const char *name, const double *values)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(chart, "revisions")); i++)
        json_array_append_new(list, json_figure(values[i]));
    json_t *lines = json_object_get(chart, "lines");
    json_array_append_new(lines, json_pack("{so so}", "name", json_text(name), "values", list));
    json_object_set_new(chart, "has_key", json_boolean(json_array_size(lines) > 1));
}

json_t *chart_of_series(const GPtrArray *histories)
{
    g_autoptr(GArray) revisions = revisions_of(histories);
    if (revisions->len == 0)
        return json_null();
    json_t *chart = chart_new(revisions, unit_of(((SeriesHistory *)histories->pdata[0])->metric));
    g_autofree double *values = g_new0(double, revisions->len);
    FOR_EACH (const SeriesHistory, history, histories) {
        g_autofree char *name = g_strdup_printf("%s, %s", history->machine, history->counters);
        align(history->points, revisions, values);
        if (history->points->len > 0)
            add_line(chart, name, values);
    }
    return chart;
}

json_t *chart_of_trend(const GArray *trend)
{
    if (trend->len == 0)
        return json_null();
    json_t *chart = chart_new(trend, "ratio");
    g_autofree double *values = g_new0(double, trend->len);
    align(trend, trend, values);
    add_line(chart, "geometric mean", values);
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

json_t *chart_of_passes(const SeriesHistory *total, const GPtrArray *passes, const char *chosen)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(Ranked));
    FOR_EACH (const SeriesHistory, pass, passes) {
        Ranked ranked = {pass, g_str_equal(pass->pass, chosen) ? INFINITY
                                                               : extreme_of(pass->points, fmax)};
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, highest_rank_first);
    const GArray *revisions = total->points;
    json_t *chart = chart_new(revisions, unit_of(total->metric));
    g_autofree double *rest = g_new0(double, revisions->len);
    g_autofree double *values = g_new0(double, revisions->len);
    align(revisions, revisions, rest);
    for (guint i = 0; i < MIN(ranking->len, STACKED_PASSES); i++) {
        const SeriesHistory *pass = g_array_index(ranking, Ranked, i).history;
        align(pass->points, revisions, values);
        for (guint at = 0; at < revisions->len; at++) {
            values[at] = fmax(values[at], 0);
            rest[at] = fmax(rest[at] - values[at], 0);
        }
        add_line(chart, pass->pass, values);
    }
    add_line(chart, NULL, rest);
    json_object_set_new(chart, "stacked", json_true());
    return chart;
}
