#include "schema/verdict.h"

#include "schema/each.h"

static void uncompared_free(gpointer data)
{
    Uncompared *item = data;
    g_free(item->pipeline);
    g_free(item->model);
    g_free(item->reason);
    g_free(item);
}

Verdict *verdict_new(void)
{
    Verdict verdict = {.uncompared = g_ptr_array_new_with_free_func(uncompared_free)};
    return g_memdup2(&verdict, sizeof verdict);
}

void verdict_free(Verdict *verdict)
{
    g_ptr_array_unref(verdict->uncompared);
    g_free(verdict->fix.remainder);
    g_free(verdict);
}

void verdict_leave_out(Verdict *verdict, const char *pipeline, const char *model,
                       const char *reason)
{
    Uncompared item = {g_strdup(pipeline), g_strdup(model), g_strdup(reason)};
    g_ptr_array_add(verdict->uncompared, g_memdup2(&item, sizeof item));
}

json_t *verdict_to_json(const Verdict *verdict)
{
    json_t *list = json_array();
    FOR_EACH (const Uncompared, item, verdict->uncompared)
        json_array_append_new(list, json_pack("{so so so}", "pipeline", json_text(item->pipeline),
                                              "model", json_text(item->model), "reason",
                                              json_text(item->reason)));
    const Fix *fix = &verdict->fix;
    return json_pack(
        "{sI so so*}", "compared", (json_int_t)verdict->compared, "uncompared", list, "fix",
        fix->finding ? json_pack("{sI sb so}", "finding", (json_int_t)fix->finding, "fixed",
                                 !fix->remainder, "remainder", json_text(fix->remainder))
                     : NULL);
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
    return verdict;
}
