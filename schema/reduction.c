#include "schema/reduction.h"

#include "schema/finding.h"

static const char *const ENDS[] = {"stopped", "out_of_time", "finished", "failed", NULL};

void reduction_free(Reduction *reduction)
{
    char *texts[] = {reduction->good,   reduction->bad,    reduction->pipeline,
                     reduction->model,  reduction->file,   reduction->pass,
                     reduction->metric, reduction->growth, reduction->remark};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(reduction);
}

gboolean reduction_is_smaller(const Reduction *reduction)
{
    return reduction->cost.size < reduction->original_size;
}

json_t *reduction_to_json(const Reduction *reduction)
{
    const ModelCost *cost = &reduction->cost;
    json_t *json =
        json_pack("{so so so s{so so} so so ss so so so so}", "file", json_text(reduction->file),
                  "pipeline", json_text(reduction->pipeline), "model", json_text(reduction->model),
                  "range", "from", json_text(reduction->good), "to", json_text(reduction->bad),
                  "original_size", json_figure(reduction->original_size), "size",
                  json_figure(cost->size), "end", ENDS[reduction->end], "pass",
                  json_name(reduction->pass), "metric", json_name(reduction->metric), "growth",
                  json_text(reduction->growth), "remark", json_text(reduction->remark));
    if (reduction->metric && *reduction->metric)
        json_object_update_new(json, json_pack("{so so so}", "before", json_figure(cost->before),
                                               "after", json_figure(cost->after), "total",
                                               json_figure(cost->total)));
    return json;
}

static char *text_of(const json_t *json, const char *key)
{
    return g_strdup(json_get_text(json, key) ? json_get_text(json, key) : "");
}

static double number_of(const json_t *json, const char *key)
{
    return json_number_value(json_object_get(json, key));
}

Reduction *reduction_from_json(const json_t *json)
{
    const json_t *range = json_object_get(json, "range");
    int end = json_get_text(json, "end") ? name_index(ENDS, json_get_text(json, "end")) : -1;
    if (end < 0)
        return NULL;
    Reduction reduction = {.good = text_of(range, "from"),
                           .bad = text_of(range, "to"),
                           .pipeline = text_of(json, "pipeline"),
                           .model = text_of(json, "model"),
                           .file = text_of(json, "file"),
                           .pass = text_of(json, "pass"),
                           .metric = text_of(json, "metric"),
                           .original_size = number_of(json, "original_size"),
                           .cost = {number_of(json, "size"), number_of(json, "before"),
                                    number_of(json, "after"), number_of(json, "total")},
                           .growth = g_strdup(json_get_text(json, "growth")),
                           .remark = g_strdup(json_get_text(json, "remark")),
                           .end = end};
    return g_memdup2(&reduction, sizeof reduction);
}
