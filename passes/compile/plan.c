#include "passes/compile/plan.h"

#include "schema/base/error.h"

json_t *plan_to_json(const Plan *plan)
{
    return json_pack("{so ss ss ss ss ss* ss* ss* ss* ss ss* sb si si si so* sb sb ss* ss*}",
                     "pipeline", pipeline_to_json(plan->pipeline), "model", plan->model,
                     "definition", plan->definition, "counters", plan->counters, "directory",
                     plan->directory, "build", plan->build, "plugin", plan->plugin, "rules",
                     plan->rules, "refusal", plan->refusal, "toolchain", plan->toolchain,
                     "run_memory", plan->run_memory, "reuses_run", plan->reuses_run, "first_repeat",
                     plan->first_repeat, "native_repeats", plan->native_repeats, "counted_repeats",
                     plan->counted_repeats, "sandbox", sandbox_to_json(plan->sandbox),
                     "wants_inputs", plan->wants_inputs, "adds_events", plan->adds_events, "folder",
                     plan->folder, "translations", plan->translations);
}

bool plan_from_json(Plan *plan, Pipeline *pipeline, Sandbox *sandbox, json_t *json, GError **error)
{
    *plan = (Plan){.pipeline = pipeline};
    json_t *definition;
    int reuses_run;
    json_error_t problem;
    if (json_unpack_ex(json, &problem, 0, "{so ss ss ss ss s?s s?s s?s s?s ss s?s sb si si si}",
                       "pipeline", &definition, "model", &plan->model, "definition",
                       &plan->definition, "counters", &plan->counters, "directory",
                       &plan->directory, "build", &plan->build, "plugin", &plan->plugin, "rules",
                       &plan->rules, "refusal", &plan->refusal, "toolchain", &plan->toolchain,
                       "run_memory", &plan->run_memory, "reuses_run", &reuses_run, "first_repeat",
                       &plan->first_repeat, "native_repeats", &plan->native_repeats,
                       "counted_repeats", &plan->counted_repeats))
        return fail(error, ERROR_INFRASTRUCTURE, "cannot read the plan: %s", problem.text);
    plan->reuses_run = reuses_run;
    plan->folder = json_get_text(json, "folder");
    plan->translations = json_get_text(json, "translations");
    plan->wants_inputs = json_is_true(json_object_get(json, "wants_inputs"));
    plan->adds_events = json_is_true(json_object_get(json, "adds_events"));
    const json_t *walls = json_object_get(json, "sandbox");
    *sandbox = sandbox_from_json(walls);
    plan->sandbox = walls ? sandbox : NULL;
    pipeline_from_json(pipeline, definition);
    return true;
}
