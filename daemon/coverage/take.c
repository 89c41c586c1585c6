#include "daemon/coverage/take.h"

#include "daemon/config/family.h"
#include "daemon/config/models.h"
#include "daemon/executors/local.h"
#include "passes/compile/steps.h"
#include "passes/coverage/functions.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/store/coverage.h"

#include <time.h>

typedef bool Examine(const CoverageOrder *order, const char *model, const Case *member,
                     gpointer sum, GError **error);

static void say_left_out(const Config *config, const char *what, const char *pipeline, guint count,
                         const char *first_cause)
{
    g_autofree char *masked = vault_mask(&config->vault, first_cause);
    g_autofree char *cause = text_lines(masked);
    fprintf(stderr, "The %s of %s leave out %u model%s%s %s\n", what, pipeline, count,
            count == 1 ? "" : "s", count == 1 ? ":" : ", such as", cause);
}

static Model *read_model(const Config *config, const char *name, GError **error)
{
    g_autofree char *member = family_choose(config->directory, name, NULL, error);
    g_autofree char *file = member ? models_file(config, member, error) : NULL;
    return file ? model_read(file, error) : NULL;
}

static Coverage *read_models(const Config *config, const char *pipeline, const GPtrArray *names)
{
    Coverage *coverage = coverage_new();
    g_autoptr(GError) first = NULL;
    guint unread = 0;
    FOR_EACH (const char, name, names) {
        g_autoptr(Model) model = read_model(config, name, first ? NULL : &first);
        if (model)
            coverage_add_model(coverage, model);
        else
            unread++;
    }
    if (first)
        say_left_out(config, "operators", pipeline, unread, first->message);
    return coverage;
}

Coverage *coverage_of_models(const Config *config, const PipelineConfig *pipeline, GError **error)
{
    g_autoptr(GPtrArray) names = models_find(config, pipeline, NULL, error);
    return names ? read_models(config, pipeline->pipeline.name, names) : NULL;
}

static char *ask(const CoverageOrder *order, const Case *member, const char *verb, GError **error)
{
    const char *words[] = {verb, NULL};
    return order->executor
               ? order->executor->ask(order->executor, order->hash, member, words, error)
               : local_ask(order->config, order->build, member, words, error);
}

static bool add_passes(const CoverageOrder *order, const char *model G_GNUC_UNUSED,
                       const Case *member, gpointer coverage, GError **error)
{
    g_autofree char *text = ask(order, member, "trace", error);
    g_autoptr(GPtrArray) steps = text ? steps_parse(text) : NULL;
    for (guint i = 0; steps && i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (!g_str_equal(step->pass, STEP_INPUT))
            coverage_add_pass(coverage, step->pass, *step->digest);
    }
    return steps;
}

static bool add_functions(const CoverageOrder *order, const char *model, const Case *member,
                          gpointer catalogue, GError **error)
{
    g_autofree char *text = ask(order, member, "executed", error);
    g_autoptr(json_t) executed = text ? json_loads(text, 0, NULL) : NULL;
    if (text)
        catalogue_add_run(catalogue, model, executed);
    return text;
}

/* Each member of a family goes under the family's name. Fails when none ran. */
static bool examine_all(const CoverageOrder *order, const GPtrArray *cases, const char *what,
                        Examine *examine, gpointer sum, GError **error)
{
    const char *pipeline = ((Case *)cases->pdata[0])->pipeline;
    fprintf(stderr, "Finding the %s of %s on %u model%s\n", what, pipeline, cases->len,
            cases->len == 1 ? "" : "s");
    g_autoptr(GError) first = NULL;
    guint failed = 0;
    guint tried = 0;
    FOR_EACH (const Case, item, cases)
        for (guint i = 0; i < (item->members ? item->members->len : 1); i++, tried++) {
            const Case *member = item->members ? item->members->pdata[i] : item;
            g_autoptr(GError) problem = NULL;
            if (member->obstacle)
                g_set_error_literal(&problem, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE,
                                    member->obstacle);
            if ((problem || !examine(order, item->model, member, sum, &problem)) && failed++ == 0)
                g_propagate_prefixed_error(&first, g_steal_pointer(&problem),
                                           "%s: ", member->model);
            if (!supervise_may_go_on(error) ||
                (order->may_go_on && !order->may_go_on(order->data, error)))
                return false;
        }
    if (first && failed == tried) {
        g_autofree char *cause = vault_mask(&order->config->vault, first->message);
        return fail(error, ERROR_INFRASTRUCTURE, "%s ran on no model; %s", pipeline, cause);
    }
    if (first)
        say_left_out(order->config, what, pipeline, failed, first->message);
    return true;
}

const char *coverage_revision(const CoverageOrder *order, const GPtrArray *cases)
{
    const Case *item = cases->pdata[0];
    return pipeline_mentions(&item->config->pipeline, "{build}") ? order->hash : NULL;
}

/* What an answer says of its origin. */
static json_t *stamp(const CoverageOrder *order, const GPtrArray *cases)
{
    return json_pack("{so so}", "revision", json_text(coverage_revision(order, cases)), "created",
                     json_time(time(NULL)));
}

json_t *coverage_take_functions(const CoverageOrder *order, const GPtrArray *cases, GError **error)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    json_t *functions = examine_all(order, cases, "functions", add_functions, catalogue, error)
                            ? functions_to_json(catalogue, order->build, order->under, error)
                            : NULL;
    if (functions)
        json_object_update_new(functions, stamp(order, cases));
    return functions;
}

json_t *coverage_take(const CoverageOrder *order, const GPtrArray *cases, GError **error)
{
    const char *pipeline = ((Case *)cases->pdata[0])->pipeline;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Case, item, cases)
        g_ptr_array_add(names, item->model);
    g_autoptr(Coverage) coverage = read_models(order->config, pipeline, names);
    if (!examine_all(order, cases, "passes", add_passes, coverage, error))
        return NULL;
    json_t *json = json_pack("{so si}", "pipeline", json_text(pipeline), "models", (int)cases->len);
    json_object_update_new(json, stamp(order, cases));
    json_object_update_new(json, coverage_to_json(coverage));
    return json;
}

void coverage_store(Store *store, const CoverageOrder *order, const json_t *coverage)
{
    g_autoptr(json_t) entry = json_deep_copy(coverage);
    if (json_object_get(entry, "functions") && !order->under) {
        functions_shorten(json_object_get(entry, "functions"));
    } else {
        g_autoptr(json_t) earlier = store_coverage_of(store, json_get_text(entry, "pipeline"));
        json_object_del(entry, "functions");
        json_object_set(entry, "functions", json_object_get(earlier, "functions"));
    }
    store_set_coverage(store, entry);
}
