#include "schema/verdict.h"

#include "schema/base/each.h"
#include "schema/metric.h"

static void uncompared_free(gpointer data)
{
    Uncompared *item = data;
    g_free(item->pipeline);
    g_free(item->model);
    g_free(item->reason);
    g_free(item);
}

static void changed_output_free(gpointer data)
{
    ChangedOutput *item = data;
    g_free(item->pipeline);
    g_free(item->model);
    g_free(item->first_pass);
    g_free(item->since);
    g_free(item);
}

static void mean_free(gpointer data)
{
    Mean *mean = data;
    g_free(mean->pipeline);
    g_free(mean->metric);
    g_free(mean);
}

Verdict *verdict_new(void)
{
    Verdict verdict = {.means = g_ptr_array_new_with_free_func(mean_free),
                       .uncompared = g_ptr_array_new_with_free_func(uncompared_free),
                       .outputs_changed = g_ptr_array_new_with_free_func(changed_output_free)};
    return g_memdup2(&verdict, sizeof verdict);
}

void verdict_free(Verdict *verdict)
{
    g_ptr_array_unref(verdict->uncompared);
    g_ptr_array_unref(verdict->means);
    g_ptr_array_unref(verdict->outputs_changed);
    g_free(verdict->merged.base);
    g_free(verdict->merged.commit);
    g_free(verdict->basis);
    g_free(verdict->noise);
    g_free(verdict->fix.remainder);
    g_free(verdict);
}

void verdict_leave_out(Verdict *verdict, const char *pipeline, const char *model,
                       const char *reason)
{
    Uncompared item = {g_strdup(pipeline), g_strdup(model), g_strdup(reason)};
    g_ptr_array_add(verdict->uncompared, g_memdup2(&item, sizeof item));
}

ChangedOutput *verdict_add_output(Verdict *verdict, const char *pipeline, const char *model,
                                  const char *first_pass)
{
    ChangedOutput item = {g_strdup(pipeline), g_strdup(model), .first_pass = g_strdup(first_pass)};
    ChangedOutput *added = g_memdup2(&item, sizeof item);
    g_ptr_array_add(verdict->outputs_changed, added);
    return added;
}

Mean *verdict_add_mean(Verdict *verdict, const char *pipeline, const char *metric)
{
    Mean *mean = g_memdup2(&(Mean){g_strdup(pipeline), .metric = g_strdup(metric)}, sizeof *mean);
    g_ptr_array_add(verdict->means, mean);
    return mean;
}

static int compare_means(gconstpointer left, gconstpointer right)
{
    const Mean *a = *(Mean *const *)left;
    const Mean *b = *(Mean *const *)right;
    int by_pipeline = g_strcmp0(a->pipeline, b->pipeline);
    return by_pipeline ? by_pipeline : (int)(metric_find(a->metric) - metric_find(b->metric));
}

void verdict_sort_means(Verdict *verdict)
{
    g_ptr_array_sort(verdict->means, compare_means);
}

static json_t *means_to_json(const Verdict *verdict)
{
    json_t *list = json_array();
    FOR_EACH (const Mean, mean, verdict->means)
        json_array_append_new(
            list,
            json_pack("{so so so s[oo] si si si}", "pipeline", json_text(mean->pipeline), "metric",
                      json_text(mean->metric), "change", json_figure(mean->change), "interval",
                      json_figure(mean->low), json_figure(mean->high), "cases", (int)mean->cases,
                      "better", (int)mean->better, "worse", (int)mean->worse));
    return list;
}

static void add_mean_from_json(Verdict *verdict, json_t *json)
{
    Mean *mean =
        verdict_add_mean(verdict, json_get_text(json, "pipeline"), json_get_text(json, "metric"));
    json_unpack(json, "{sF s[FF] si si si}", "change", &mean->change, "interval", &mean->low,
                &mean->high, "cases", &mean->cases, "better", &mean->better, "worse", &mean->worse);
}

json_t *verdict_to_json(const Verdict *verdict)
{
    json_t *list = json_array();
    FOR_EACH (const Uncompared, item, verdict->uncompared)
        json_array_append_new(list, json_pack("{so so so}", "pipeline", json_text(item->pipeline),
                                              "model", json_text(item->model), "reason",
                                              json_text(item->reason)));
    json_t *outputs = json_array();
    FOR_EACH (const ChangedOutput, item, verdict->outputs_changed)
        json_array_append_new(
            outputs, json_pack("{so so so}", "pipeline", json_text(item->pipeline), "model",
                               json_text(item->model), "first_pass", json_text(item->first_pass)));
    const Fix *fix = &verdict->fix;
    const Merged *merged = &verdict->merged;
    return json_pack(
        "{sI so so so so so so so so* so*}", "compared", (json_int_t)verdict->compared,
        "uncompared", list, "means", means_to_json(verdict), "outputs_changed", outputs,
        "resolution", verdict->resolution > 0 ? json_figure(verdict->resolution) : json_null(),
        "noise", json_text(verdict->noise), "basis", json_text(verdict->basis), "merged",
        merged->commit ? json_pack("{ss ss}", "base", merged->base, "commit", merged->commit)
                       : json_null(),
        "fix",
        fix->finding ? json_pack("{sI sb so}", "finding", (json_int_t)fix->finding, "fixed",
                                 !fix->remainder, "remainder", json_text(fix->remainder))
                     : NULL,
        "outputs_uncompared",
        verdict->outputs_unknown ? json_integer(verdict->outputs_unknown) : NULL);
}

Verdict *verdict_from_json(const json_t *json)
{
    const json_t *compared = json_object_get(json, "compared");
    if (!json_is_integer(compared))
        return NULL;
    Verdict *verdict = verdict_new();
    verdict->compared = (guint)json_integer_value(compared);
    const json_t *fix = json_object_get(json, "fix");
    verdict->fix = (Fix){json_integer_value(json_object_get(fix, "finding")),
                         g_strdup(json_get_text(fix, "remainder"))};
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "uncompared"), i, item)
        verdict_leave_out(verdict, json_get_text(item, "pipeline"), json_get_text(item, "model"),
                          json_get_text(item, "reason"));
    json_array_foreach (json_object_get(json, "means"), i, item)
        add_mean_from_json(verdict, item);
    json_array_foreach (json_object_get(json, "outputs_changed"), i, item)
        verdict_add_output(verdict, json_get_text(item, "pipeline"), json_get_text(item, "model"),
                           json_get_text(item, "first_pass"));
    /* The verdicts of earlier releases compared none. */
    verdict->outputs_unknown =
        json_object_get(json, "outputs_changed")
            ? (guint)json_integer_value(json_object_get(json, "outputs_uncompared"))
            : verdict->compared;
    verdict->resolution = json_number_value(json_object_get(json, "resolution"));
    verdict->noise = g_strdup(json_get_text(json, "noise"));
    verdict->basis = g_strdup(json_get_text(json, "basis"));
    const json_t *merged = json_object_get(json, "merged");
    verdict->merged = (Merged){g_strdup(json_get_text(merged, "base")),
                               g_strdup(json_get_text(merged, "commit"))};
    return verdict;
}
