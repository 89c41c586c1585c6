/* The passes, models and functions that cost most in one pipeline. */
#include "daemon/queries/views/parts.h"

#include "daemon/explain/corpus.h"
#include "reports/render/web/data.h"
#include "reports/render/web/listing.h"
#include "reports/views/ranking.h"
#include "schema/metric.h"

enum {
    ROWS_ON_A_PAGE = 15,
    CANDIDATES = 50, /* revisions; a bisection measures only some cases at its own */
};

/* The newest of the recent revisions that has figures for most of the pipeline's cases. */
static const char *choose_revision(Store *store, const GPtrArray *timeline,
                                   const SeriesFilter *filter)
{
    const char *chosen = NULL;
    guint most = 0;
    for (int i = 0; i < CANDIDATES && timeline_hash(timeline, i); i++) {
        g_autoptr(GPtrArray) metrics = store_metrics(store, filter, timeline_hash(timeline, i));
        const MetricCases *first = part_choose_metric(metrics, NULL);
        if (first && first->cases > 2 * most) {
            most = first->cases;
            chosen = timeline_hash(timeline, i);
        }
    }
    return chosen;
}

static void add_case(const char *machine G_GNUC_UNUSED, const CaseResult *before G_GNUC_UNUSED,
                     const CaseResult *after, gpointer ranking)
{
    ranking_add(ranking, after);
}

/* Gives each row a bar, which the dearest fills. */
static json_t *weighed(json_t *rows)
{
    double most = json_number_value(json_object_get(json_array_get(rows, 0), "cost"));
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        double cost = json_number_value(json_object_get(row, "cost"));
        json_object_update_new(row, json_pack("{sf sf}", "weight", cost, "length",
                                              most > 0 ? 100 * MAX(cost, 0) / most : 0));
    }
    return json_incref(rows);
}

static void add_rankings(json_t *data, Store *store, const char *hash, SeriesFilter filter,
                         const json_t *query)
{
    const char *pass = filter.pass;
    g_autoptr(Ranking) ranking = ranking_new(filter.metric, pass);
    filter.pass = NULL;
    store_visit_pairs(store, hash, hash, &filter, add_case, ranking);
    g_autoptr(json_t) ranks = ranking_to_json(ranking);
    json_t *passes = json_object_get(ranks, "passes");
    json_t *models = json_object_get(ranks, "models");
    bool lists_passes = !*pass && json_array_size(passes) > 0 && !json_object_get(query, "models");
    json_object_update_new(
        data,
        json_pack("{sO sO sb sb so}", "total", json_object_get(ranks, "total"), "case_count",
                  json_object_get(ranks, "cases"), "has_passes", json_array_size(passes) > 0,
                  "lists_passes", lists_passes, "table",
                  listing_new(weighed(lists_passes ? passes : models), query, ROWS_ON_A_PAGE)));
}

static void add_profile(json_t *data, Store *store, const SeriesFilter *filter)
{
    json_t *facts = NULL;
    g_autoptr(ProfileDifference) profile =
        corpus_kept(store, filter->pipeline, filter->pass, filter->metric, &facts);
    if (profile)
        json_object_update_new(
            data, json_pack("{so so}", "profile", data_of_profile(profile, 0), "profiled", facts));
    g_autofree char *pipeline = g_shell_quote(filter->pipeline);
    g_autofree char *pass = g_shell_quote(filter->pass);
    g_autofree char *command = g_strconcat("passwatch profile --pipeline ", pipeline,
                                           *filter->pass ? " --pass " : NULL, pass, NULL);
    if (g_str_equal(filter->metric, INSTRUCTIONS))
        json_object_set_new(data, "profile_command", json_text(command));
}

json_t *page_costs(const Project *project, const json_t *query, GError **error G_GNUC_UNUSED)
{
    Store *store = project->store;
    g_auto(GStrv) pipelines = store_pipeline_names(store);
    g_autoptr(GPtrArray) timeline = store_timeline(store);
    const char *pipeline = json_get_text(query, "pipeline");
    const char *pass = json_get_text(query, "pass");
    SeriesFilter filter = {pipeline ? pipeline : pipelines[0], .pass = TOTAL};
    const char *hash = filter.pipeline ? choose_revision(store, timeline, &filter) : NULL;
    json_t *data =
        json_pack("{so so so so}", "pipelines", data_of_names(pipelines), "pipeline",
                  json_text(filter.pipeline), "pass", json_text(pass), "revision", json_text(hash));
    if (!hash)
        return data;
    g_autoptr(GPtrArray) metrics = part_amount_metrics(store, &filter, hash);
    const MetricCases *metric = part_choose_metric(metrics, json_get_text(query, "metric"));
    filter.metric = metric ? metric->name : INSTRUCTIONS;
    filter.pass = pass ? pass : TOTAL;
    json_object_update_new(data, json_pack("{so so}", "metrics", data_of_metrics(metrics), "metric",
                                           json_text(filter.metric)));
    add_rankings(data, store, hash, filter, query);
    add_profile(data, store, &filter);
    return data;
}
