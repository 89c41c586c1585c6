#include "schema/explanation.h"

#include "schema/base/each.h"

static void point_free(gpointer point)
{
    g_free(((SizePoint *)point)->pass);
    g_free(point);
}

Explanation *explanation_new(void)
{
    return g_memdup2(&(Explanation){.sizes.points = g_ptr_array_new_with_free_func(point_free)},
                     sizeof(Explanation));
}

void explanation_free(Explanation *explanation)
{
    explanation_set_cause(explanation, NULL, false, NULL);
    g_free(explanation->unit);
    g_free(explanation->remark);
    g_free(explanation->former_pass);
    g_free(explanation->sizes.unit);
    g_free(explanation->sizes.measure);
    g_ptr_array_unref(explanation->sizes.points);
    g_clear_pointer(&explanation->victim, profile_difference_free);
    g_free(explanation->output_diff);
    g_free(explanation);
}

void explanation_set_cause(Explanation *explanation, const char *pass, bool is_sure, char *because)
{
    Cause former = explanation->cause;
    explanation->cause = (Cause){g_strdup(pass), .is_sure = is_sure};
    explanation->cause.because = because;
    g_free(former.pass);
    g_free(former.because);
}

void size_curve_add(SizeCurve *curve, const char *pass, double before, double after)
{
    g_ptr_array_add(curve->points,
                    g_memdup2(&(SizePoint){g_strdup(pass), before, after}, sizeof(SizePoint)));
}

static json_t *sizes_to_json(const SizeCurve *curve)
{
    if (!curve->measure)
        return json_null();
    json_t *points = json_array();
    FOR_EACH (const SizePoint, point, curve->points)
        json_array_append_new(points, json_pack("{so so so}", "pass", json_text(point->pass),
                                                "before", json_figure(point->before), "after",
                                                json_figure(point->after)));
    return json_pack("{so so so}", "unit", json_text(curve->unit), "measure",
                     json_text(curve->measure), "points", points);
}

json_t *explanation_to_json(const Explanation *explanation)
{
    static const Explanation NOTHING;
    const Explanation *known = explanation ? explanation : &NOTHING;
    const Cause *cause = &known->cause;
    return json_pack("{so so so so so sb so so*}", "cause",
                     cause->pass ? json_pack("{so sb so}", "pass", json_text(cause->pass), "sure",
                                             cause->is_sure, "because", json_text(cause->because))
                                 : json_null(),
                     "unit", json_text(known->unit), "sizes", sizes_to_json(&known->sizes),
                     "victim",
                     known->victim ? profile_difference_to_json(known->victim) : json_null(),
                     "experiment", json_text(known->remark), "new_pass", known->is_new, "replaces",
                     json_text(known->former_pass), "names_only",
                     known->is_traced && cause->pass ? json_true() : NULL);
}

Explanation *explanation_from_json(const json_t *json)
{
    const json_t *cause = json_object_get(json, "cause");
    const json_t *sizes = json_object_get(json, "sizes");
    if (!cause)
        return NULL;
    Explanation *explanation = explanation_new();
    explanation_set_cause(explanation, json_get_text(cause, "pass"),
                          json_is_true(json_object_get(cause, "sure")),
                          g_strdup(json_get_text(cause, "because")));
    explanation->unit = g_strdup(json_get_text(json, "unit"));
    explanation->remark = g_strdup(json_get_text(json, "experiment"));
    explanation->is_new = json_is_true(json_object_get(json, "new_pass"));
    explanation->is_traced = json_is_true(json_object_get(json, "names_only"));
    explanation->former_pass = g_strdup(json_get_text(json, "replaces"));
    explanation->victim = profile_difference_from_json(json_object_get(json, "victim"));
    explanation->sizes.unit = g_strdup(json_get_text(sizes, "unit"));
    explanation->sizes.measure = g_strdup(json_get_text(sizes, "measure"));
    size_t i;
    json_t *point;
    json_array_foreach (json_object_get(sizes, "points"), i, point)
        size_curve_add(&explanation->sizes, json_get_text(point, "pass"),
                       json_number_value(json_object_get(point, "before")),
                       json_number_value(json_object_get(point, "after")));
    return explanation;
}
