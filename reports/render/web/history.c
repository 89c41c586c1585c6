#include "reports/render/web/data.h"

#include "reports/render/web/listing.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/revisions.h"

#include <math.h>

enum {
    SPARKLINE_POINTS = 120,
    ROWS_ON_A_PAGE = 25,
    REPORTED_FINDINGS = 50,
};

/* A sparkline is at least this part of its level high, so that noise looks flat. */
#define FLATTEST_SERIES 0.05
#define FLATTEST_TREND 0.01

static json_t *mark_of_finding(const Finding *finding)
{
    return json_pack("{sI ss ss so}", "id", (json_int_t)finding->id, "kind",
                     FINDING_KINDS[finding->kind], "state", FINDING_STATES[finding->state], "hash",
                     json_text(finding->bad));
}

static json_t *mark_of(const char *kind, const char *name, const char *hash)
{
    return json_pack("{ss so so}", "kind", kind, "name", json_text(name), "hash", json_text(hash));
}

/* The focus comes first: its commit, or its base if that commit is in no history. */
static json_t *data_of_marks(const Chart *chart, const Finding *focus)
{
    json_t *marks = json_array();
    if (focus)
        json_array_append_new(marks, focus->origin >= ORIGIN_SIDE
                                         ? mark_of("baseline", "base", focus->good)
                                         : mark_of_finding(focus));
    FOR_EACH (const Finding, finding, chart->findings)
        json_array_append_new(marks, mark_of_finding(finding));
    FOR_EACH_VALUE (const HistoryPoint, point, chart->revisions)
        if (point->starts_toolchain)
            json_array_append_new(marks, mark_of("toolchain", "new toolchain", point->hash));
    FOR_EACH (const Pin, pin, chart->pins)
        json_array_append_new(marks, mark_of("baseline", pin->name, pin->hash));
    return marks;
}

json_t *data_of_chart(const Chart *chart, const Finding *focus)
{
    static const char *const UNITS[] = {[UNIT_COUNT] = "count",
                                        [UNIT_SECONDS] = "seconds",
                                        [UNIT_BYTES] = "bytes",
                                        [UNIT_EXPONENT] = "exponent",
                                        [UNIT_FRACTION] = "fraction"};
    if (!chart)
        return json_null();
    json_t *revisions = json_array();
    FOR_EACH_VALUE (const HistoryPoint, point, chart->revisions)
        json_array_append_new(revisions,
                              json_pack("[ooI]", json_text(point->hash), json_text(point->subject),
                                        (json_int_t)point->committed));
    json_t *curves = json_array();
    FOR_EACH (const Curve, curve, chart->curves) {
        json_t *values = json_array();
        for (guint i = 0; i < chart->revisions->len; i++)
            json_array_append_new(values, json_figure(curve->values[i]));
        json_array_append_new(
            curves, json_pack("{so so}", "name", json_text(curve->name), "values", values));
    }
    return json_pack("{ss so so sb sb so}", "unit",
                     chart->metric ? UNITS[metric_find(chart->metric)->unit] : "ratio", "revisions",
                     revisions, "curves", curves, "has_key", chart->curves->len > 1, "stacked",
                     chart->is_stacked, "marks", data_of_marks(chart, focus));
}

/* The points of an SVG polyline in a box of 100 by 100. */
static json_t *data_of_sparkline(const GArray *points, double flattest)
{
    double lowest = points_extreme(points, fmin);
    double highest = points_extreme(points, fmax);
    double height = fmax(highest - lowest, fmax(flattest * fabs(highest), DBL_MIN));
    guint steps = CLAMP(points->len - 1, 1, SPARKLINE_POINTS);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i <= steps; i++) {
        double value =
            g_array_index(points, HistoryPoint, (guint64)i * (points->len - 1) / steps).value;
        g_string_append_printf(text, "%.1f,%.1f ", 100.0 * i / steps,
                               50 - 100 * (value - (lowest + highest) / 2) / height);
    }
    return json_string(text->str);
}

/* Whether another row has the same model. The series of one case stand together. */
static bool is_ambiguous(const HistoryView *view, guint index)
{
    SeriesHistory **rows = (SeriesHistory **)view->listed->pdata;
    const char *model = rows[index]->model;
    return !view->lists_passes &&
           ((index > 0 && g_str_equal(rows[index - 1]->model, model)) ||
            (index + 1 < view->listed->len && g_str_equal(rows[index + 1]->model, model)));
}

/* Passes go by how much they changed, and cases by what fraction. */
static json_t *data_of_series(const HistoryView *view, guint index)
{
    const SeriesHistory *history = view->listed->pdata[index];
    const HistoryPoint *first = &g_array_index(history->points, HistoryPoint, 0);
    const HistoryPoint *last = points_last(history->points);
    double change = points_change(history->points);
    double delta = last->value - first->value;
    g_autofree char *label = history_label(history);
    return json_pack("{so so* so so so so so so so si}", "name",
                     json_text(view->lists_passes ? history->pass : history->model), "label",
                     is_ambiguous(view, index) ? json_text(label) : NULL, "before",
                     json_figure(first->value), "after", json_figure(last->value), "change",
                     json_figure(change), "delta", json_figure(delta), "base",
                     json_text(first->hash), "head", json_text(last->hash), "weight",
                     json_figure(fabs(view->lists_passes ? delta : change)), "index", index);
}

json_t *data_of_history(const HistoryView *view, const json_t *query)
{
    json_t *rows = json_array();
    for (guint i = 0; i < view->listed->len; i++)
        json_array_append_new(rows, data_of_series(view, i));
    json_t *table = listing_new(rows, query, ROWS_ON_A_PAGE);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row) {
        const SeriesHistory *history =
            view->listed->pdata[json_integer_value(json_object_get(row, "index"))];
        json_object_set_new(row, "sparkline", data_of_sparkline(history->points, FLATTEST_SERIES));
    }
    return json_pack("{so so so}", "chart", data_of_chart(view->chart, NULL), "stack",
                     data_of_chart(view->stack, NULL), "table", table);
}

static json_t *data_of_recent(const TrendsView *view, const RevisionView *revision)
{
    const char *hash = revision->revision->hash;
    json_t *steps = json_array();
    FOR_EACH (const Trend, trend, view->trends) {
        double change;
        Sign sign;
        json_array_append_new(steps,
                              trends_view_step(view, trend, hash, &change, &sign)
                                  ? json_pack("{sb so so ss}", "is_measured", true, "pipeline",
                                              json_text(trend->pipeline), "change",
                                              json_figure(change), "sign", data_of_sign(sign))
                                  : json_pack("{sb}", "is_measured", false));
    }
    json_t *own = json_array();
    FOR_EACH (const Finding, finding, view->findings)
        if (finding->proven && g_str_equal(finding->bad, hash) &&
            finding->state != FINDING_WITHDRAWN)
            json_array_append_new(own, mark_of_finding(finding));
    json_t *data = data_of_revision(revision);
    json_object_update_new(data, json_pack("{so so}", "findings", own, "steps", steps));
    return data;
}

json_t *data_of_trends(const TrendsView *view)
{
    json_t *trends = json_array();
    FOR_EACH (const Trend, trend, view->trends)
        json_array_append_new(trends,
                              json_pack("{so so so si so}", "pipeline", json_text(trend->pipeline),
                                        "metric", json_text(trend->metric), "change",
                                        json_figure(points_change(trend->points)), "revisions",
                                        trend->points->len, "sparkline",
                                        data_of_sparkline(trend->points, FLATTEST_TREND)));
    json_t *recent = json_array();
    FOR_EACH (const RevisionView, revision, view->recent)
        json_array_append_new(recent, data_of_recent(view, revision));
    return json_pack("{so so}", "pipelines", trends, "recent", recent);
}

json_t *data_of_summary(const SummaryView *view)
{
    g_autoptr(json_t) query = json_pack("{ss}", "show", "changed");
    json_t *data = view->comparison ? data_of_comparison(view->comparison, query) : json_object();
    json_object_update_new(
        data, json_pack("{so so so so so so}", "start", json_time(view->start), "end",
                        json_time(view->end), "fresh",
                        listing_first(data_of_findings(view->fresh), REPORTED_FINDINGS), "fixed",
                        listing_first(data_of_findings(view->fixed), REPORTED_FINDINGS), "older",
                        listing_first(data_of_findings(view->older), REPORTED_FINDINGS), "trends",
                        data_of_trends(view->trends)));
    return data;
}
