/* A pipeline's cases, or a case's passes, over time. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/changes.h"
#include "reports/render/web/chart.h"
#include "reports/render/web/listing.h"
#include "schema/each.h"
#include "schema/store/browse.h"

#include <math.h>

enum {
    ROWS_ON_A_PAGE = 25,
    /* Of all of a pipeline's cases together, unless the query asks for every revision. */
    MOST_POINTS = 50000,
    FEWEST_REVISIONS = 30,
};

#define FLATTEST_SERIES 0.05

static const Point *last_point(const SeriesHistory *history)
{
    return &g_array_index(history->points, Point, history->points->len - 1);
}

/* Passes go by how much they changed, and cases by what fraction. */
static json_t *list_series(const GPtrArray *histories, bool are_passes, const json_t *query)
{
    json_t *rows = json_array();
    for (guint i = 0; i < histories->len; i++) {
        const SeriesHistory *history = histories->pdata[i];
        if (history->points->len == 0)
            continue;
        json_t *row = chart_span(history->points);
        double delta = last_point(history)->value - g_array_index(history->points, Point, 0).value;
        double change = json_number_value(json_object_get(row, "change"));
        json_object_update_new(
            row, json_pack("{so so so si}", "name",
                           json_text(are_passes ? history->pass : history->model), "delta",
                           json_figure(delta), "weight",
                           json_figure(fabs(are_passes ? delta : change)), "index", i));
        json_array_append_new(rows, row);
    }
    json_t *listing = listing_new(rows, query, ROWS_ON_A_PAGE);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(listing, "rows"), i, row) {
        const SeriesHistory *history =
            histories->pdata[json_integer_value(json_object_get(row, "index"))];
        json_object_set_new(row, "sparkline", chart_sparkline(history->points, FLATTEST_SERIES));
    }
    return listing;
}

static json_t *describe_pipeline(const Project *project, const SeriesFilter *filter,
                                 const json_t *query)
{
    g_autoptr(GPtrArray) cases = store_series(project->store, filter, WHOLE_LIST);
    guint revisions = json_object_get(query, "all")
                          ? EVERY_REVISION
                          : MAX(MOST_POINTS / MAX(cases->len, 1), FEWEST_REVISIONS);
    store_read_points(project->store, cases, false, revisions);
    g_autoptr(GArray) trend = chart_trend(cases);
    return json_pack("{si so so}", "cut_to", trend->len >= revisions ? revisions : 0, "chart",
                     part_marked(chart_of_trend(trend), project, filter), "table",
                     list_series(cases, false, query));
}

/* Series are never mixed, so the passes are those that were measured last. */
static json_t *describe_case(const Project *project, const SeriesFilter *filter,
                             const json_t *query)
{
    SeriesFilter whole = {filter->pipeline, filter->model, NULL, filter->metric};
    g_autoptr(GPtrArray) all = store_histories(project->store, &whole, false, WHOLE_LIST);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const SeriesHistory *total = NULL;
    FOR_EACH (SeriesHistory, history, all) {
        if (g_str_equal(history->pass, filter->pass))
            g_ptr_array_add(chosen, history);
        if (!*history->pass && history->points->len > 0 &&
            (!total || last_point(history)->position >= last_point(total)->position))
            total = history;
    }
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    FOR_EACH (SeriesHistory, history, all)
        if (*history->pass && history->points->len > 0 &&
            (!total || history->track == total->track))
            g_ptr_array_add(passes, history);
    whole.pass = TOTAL;
    bool stacks = total && passes->len > 0 && changes_add_up(filter->metric);
    return json_pack(
        "{so so so}", "chart", part_marked(chart_of_series(chosen), project, filter), "stack",
        stacks ? part_marked(chart_of_passes(total, passes, filter->pass), project, &whole)
               : json_null(),
        "table", list_series(passes, true, query));
}

json_t *view_history(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(json_t) pipelines = store_pipelines(project->store);
    const char *pipeline = json_get_text(query, "pipeline");
    const char *pass = json_get_text(query, "pass");
    SeriesFilter filter = {
        pipeline ? pipeline : json_get_text(json_array_get(pipelines, 0), "name"),
        json_get_text(query, "model"), pass ? pass : TOTAL, json_get_text(query, "metric")};
    if (!filter.pipeline)
        return json_object();
    g_autoptr(json_t) metrics = part_metrics(project, &filter, NULL);
    if (!store_check(project->store, error))
        return NULL;
    json_t *view = !filter.metric ? json_object()
                   : filter.model ? describe_case(project, &filter, query)
                                  : describe_pipeline(project, &filter, query);
    json_object_update_new(view, json_pack("{sO sO so so so so}", "pipelines", pipelines, "metrics",
                                           metrics, "pipeline", json_text(filter.pipeline), "model",
                                           json_text(filter.model), "pass", json_text(pass),
                                           "metric", json_text(filter.metric)));
    return view;
}
