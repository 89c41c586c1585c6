#include "daemon/executors/plans.h"

#include "daemon/build/plugin.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/families.h"
#include "schema/base/each.h"

GStrv plans_command(const char *const *words)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *program = toolchain_helper("passwatch-measure");
    g_strv_builder_add(argv, program);
    if (words)
        g_strv_builder_addv(argv, (const char **)words);
    return g_strv_builder_end(argv);
}

/* Its path once the artifacts are at `build`. */
static char *find_built_plugin(Artifacts artifacts, const Pipeline *pipeline, GError **error)
{
    g_autofree char *now = plugin_in_artifacts(pipeline, artifacts.tree, error);
    return now ? g_strconcat(artifacts.build, now + strlen(artifacts.tree), NULL) : NULL;
}

char *plans_write(const Config *config, Artifacts artifacts, const Case *item, Repeats repeats,
                  GError **error)
{
    const Pipeline *pipeline = &item->config->pipeline;
    g_autofree char *plugin = g_strdup(item->plugin);
    if (!plugin && pipeline_plugin_follows_build(pipeline) &&
        !(plugin = find_built_plugin(artifacts, pipeline, error)))
        return NULL;
    Plan plan = case_plan(config, item, artifacts.build, repeats.first);
    plan.plugin = plugin;
    plan.reuses_run |= repeats.same_output && g_hash_table_contains(repeats.same_output, item);
    plan.wants_inputs = repeats.wants_inputs;
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, item->pipeline, -1);
    g_autofree char *translations =
        repeats.translations ? g_build_filename(repeats.translations, name, NULL) : NULL;
    plan.translations = translations;
    plan.native_repeats = repeats.native;
    plan.counted_repeats = case_is_counted(item) ? repeats.counted : 0;
    g_autoptr(json_t) request = plan_to_json(&plan);
    return json_to_text(request);
}

CaseResult *plans_start_result(const Case *item)
{
    CaseResult *result =
        case_result_new(item->pipeline, item->model, item->counters, item->definition);
    if (item->obstacle)
        case_result_set_status(result, CASE_UNMEASURED, item->obstacle, NULL);
    return result;
}

void plans_add_output(CaseResult *result, const char *output, GError **problem)
{
    g_autoptr(json_t) answer = output ? json_loads(output, 0, NULL) : NULL;
    g_autoptr(ResultDocument) document = output ? result_document_from_json(answer, problem) : NULL;
    if (!document) {
        case_result_set_status(result, CASE_UNMEASURED, (*problem)->message, NULL);
        return;
    }
    /* The process may have had to count with the fallback. */
    const CaseResult *more = document->cases->pdata[0];
    g_free(result->counters);
    result->counters = g_strdup(more->counters);
    g_free(result->native_output);
    result->native_output = g_strdup(json_string_value(json_object_get(answer, "native_output")));
    case_result_merge(result, more);
    case_result_add_inputs_from_json(result, json_object_get(answer, "inputs"));
}

GPtrArray *plans_finish(const Config *config, const GPtrArray *cases, GPtrArray *results)
{
    FOR_EACH (CaseResult, result, results) {
        g_autofree char *raw = g_steal_pointer(&result->message);
        result->message = vault_mask(&config->vault, raw);
        FOR_EACH (Check, check, result->checks) {
            g_autofree char *unmasked = check->message;
            check->message = vault_mask(&config->vault, unmasked);
        }
    }
    return families_fold(cases, results);
}
