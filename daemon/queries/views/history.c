/* A pipeline's cases, or a case's passes, over time. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/data.h"

enum {
    /* Of all of a pipeline's cases together, unless the query asks for every revision. */
    MOST_POINTS = 50000,
    FEWEST_REVISIONS = 30,
};

static json_t *describe_pipeline(const Project *project, const SeriesFilter *filter,
                                 const json_t *query)
{
    GPtrArray *cases = store_series(project->store, filter, WHOLE_LIST);
    guint revisions = json_object_get(query, "all")
                          ? EVERY_REVISION
                          : MAX(MOST_POINTS / MAX(cases->len, 1), FEWEST_REVISIONS);
    store_read_points(project->store, cases, false, revisions);
    g_auto(HistoryView) view = history_view_of_pipeline(cases);
    part_mark(view.chart, project, filter);
    json_t *data = data_of_history(&view, query);
    if (view.chart && view.chart->revisions->len >= revisions)
        json_object_set_new(data, "cut_to", json_integer(revisions));
    return data;
}

static json_t *describe_case(const Project *project, const SeriesFilter *filter,
                             const json_t *query)
{
    SeriesFilter whole = {filter->pipeline, filter->model, .metric = filter->metric};
    g_auto(HistoryView) view = history_view_of_case(
        store_histories(project->store, &whole, false, WHOLE_LIST), filter->pass);
    whole.pass = TOTAL;
    part_mark(view.chart, project, filter);
    part_mark(view.stack, project, &whole);
    return data_of_history(&view, query);
}

json_t *page_history(const Project *project, const json_t *query, GError **error)
{
    g_auto(GStrv) pipelines = store_pipeline_names(project->store);
    const char *pipeline = json_get_text(query, "pipeline");
    const char *pass = json_get_text(query, "pass");
    SeriesFilter filter = {pipeline ? pipeline : pipelines[0], json_get_text(query, "model"),
                           .pass = pass ? pass : TOTAL};
    if (!filter.pipeline)
        return json_object();
    g_autoptr(GPtrArray) metrics = store_metrics(project->store, &filter, NULL);
    if (!store_check(project->store, error))
        return NULL;
    const MetricCases *metric = part_choose_metric(metrics, json_get_text(query, "metric"));
    filter.metric = metric ? metric->name : NULL;
    json_t *data = !metric        ? json_object()
                   : filter.model ? describe_case(project, &filter, query)
                                  : describe_pipeline(project, &filter, query);
    json_object_update_new(data,
                           json_pack("{so so so so so so}", "pipelines", data_of_names(pipelines),
                                     "metrics", data_of_metrics(metrics), "pipeline",
                                     json_text(filter.pipeline), "model", json_text(filter.model),
                                     "pass", json_text(pass), "metric", json_text(filter.metric)));
    return data;
}
