/* What a pipeline's models leave untried, and how its passes grow with a model's size. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/listing.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/coverage.h"
#include "schema/store/histories.h"

enum {
    ROWS_ON_A_PAGE = 25,
    STEEPEST_BAR = 3, /* cubic */
};

static json_t *list_growth(const Project *project, const char *pipeline, const json_t *query)
{
    SeriesFilter filter = {.pipeline = pipeline, .metric = GROWTH};
    g_autoptr(GPtrArray) histories = store_series(project->store, &filter, WHOLE_LIST);
    store_read_points(project->store, histories, false, 1);
    json_t *rows = json_array();
    FOR_EACH (const SeriesHistory, history, histories) {
        if (history->points->len == 0)
            continue;
        const HistoryPoint *point = &g_array_index(history->points, HistoryPoint, 0);
        json_array_append_new(
            rows, json_pack("{so so so so sf sb}", "name", json_text(history->pass), "model",
                            json_text(history->model), "hash", json_text(point->hash), "weight",
                            json_figure(point->value), "length",
                            100 * CLAMP(point->value / STEEPEST_BAR, 0, 1), "is_steep",
                            point->value >= 1 + metric_find(GROWTH)->threshold));
    }
    return listing_new(rows, query, ROWS_ON_A_PAGE);
}

/* Gives a pair of lists the size of both, and the first one's part of it. */
static void add_sizes(json_t *pair, const char *covered, const char *uncovered)
{
    size_t part = json_array_size(json_object_get(pair, covered));
    size_t whole = part + json_array_size(json_object_get(pair, uncovered));
    json_object_update_new(pair, json_pack("{si si}", "part", (int)part, "whole", (int)whole));
}

json_t *page_coverage(const Project *project, const json_t *query, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) coverages = store_coverage(project->store);
    json_t *pipelines = part_pipelines(project);
    const char *pipeline = json_get_text(query, "pipeline");
    json_t *chosen = json_null();
    size_t i;
    json_t *coverage;
    json_array_foreach (coverages, i, coverage) {
        g_autoptr(json_t) entry = json_pack("{sO}", "name", json_object_get(coverage, "pipeline"));
        bool is_listed = false;
        for (size_t at = 0; at < json_array_size(pipelines); at++)
            is_listed |= json_equal(json_array_get(pipelines, at), entry);
        if (!is_listed)
            json_array_append(pipelines, entry);
        pipeline = pipeline ? pipeline : json_get_text(coverage, "pipeline");
        if (g_str_equal(pipeline, json_get_text(coverage, "pipeline")))
            chosen = coverage;
    }
    pipeline = pipeline ? pipeline : json_get_text(json_array_get(pipelines, 0), "name");
    add_sizes(json_object_get(chosen, "operators"), "present", "missing");
    add_sizes(json_object_get(chosen, "passes"), "changing", "idle");
    return json_pack("{so so sO so}", "pipelines", pipelines, "pipeline", json_text(pipeline),
                     "coverage", chosen, "table", list_growth(project, pipeline, query));
}
