#include "daemon/desk/doctor.h"

#include "daemon/executors/local.h"
#include "daemon/git/repository.h"
#include "schema/base/each.h"

/* `problem` is NULL for something that works. */
static bool note(json_t *checks, const char *name, const char *problem, const char *remark)
{
    json_array_append_new(checks, json_pack("{so sb so}", "name", json_text(name), "ok", !problem,
                                            "message", json_text(problem ? problem : remark)));
    return !problem;
}

static bool check_source(json_t *checks, const char *source, GError **error)
{
    g_autofree char *problem = *error ? NULL : cases_check_counters(source, error);
    g_autofree char *name = g_strconcat("counters: ", source, NULL);
    return problem && note(checks, name, *problem ? problem : NULL, "counted a known workload");
}

/* `config` may be NULL. */
static bool check_counters(json_t *checks, const Config *config, GError **error)
{
    bool has_exact = check_source(checks, EXACT_COUNTERS, error);
    bool has_papi = check_source(checks, PAPI_COUNTERS, error);
    bool has_fallback = check_source(checks, FALLBACK_COUNTERS, error) || has_papi;
    note(checks, "counters: time", NULL, "needs nothing");
    const char *usual = cases_choose_auto(NULL, has_papi);
    const char *fallback = counters_fallback(has_papi);
    g_autoptr(GString) choice = g_string_new(NULL);
    g_string_printf(choice, "is %s here%s", has_exact ? usual : fallback,
                    has_exact && has_papi ? ", with PAPI's cycles and misses" : "");
    if (has_exact && has_fallback)
        g_string_append_printf(choice, "; %s for what the translator refuses", fallback);
    if (config)
        FOR_EACH (const PipelineConfig, chosen, config->pipelines)
            if (g_str_equal(chosen->counters, AUTO_COUNTERS) &&
                !g_str_equal(cases_choose_auto(chosen, has_papi), usual))
                g_string_append_printf(choice,
                                       "; %s for \"%s\", which has a threshold for an event",
                                       cases_choose_auto(chosen, has_papi), chosen->pipeline.name);
    return note(checks, "counters: auto",
                has_exact || has_fallback ? NULL : "nothing counts instructions", choice->str);
}

/* `config` may be NULL. Only pull requests cannot do without one. */
static bool check_sandbox(json_t *checks, const Config *config)
{
    bool is_off = config && !config->wants_sandbox;
    note(checks, "sandbox: landlock", sandbox_problem(),
         is_off ? "the config turns it off" : "confines builds and compilers");
    return !config || !config->on_pull_request.is_on || config_allows_pulls(config, NULL);
}

static Case *smallest_case(const Config *config, const GPtrArray *cases)
{
    Case *smallest = cases->pdata[0];
    FOR_EACH (Case, item, cases)
        if (models_size(config, item->model) < models_size(config, smallest->model))
            smallest = item;
    return smallest;
}

/* One native run shows whether the probe fits the compiler. */
static CaseResult *try_case(const Config *config, const char *build, Case item, GError **error)
{
    item.counters = "time";
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, &item);
    g_autoptr(GPtrArray) results =
        local_measure(config, build, only, (Repeats){.native = 1, .counted = 1}, error);
    return results ? g_ptr_array_steal_index(results, 0) : NULL;
}

static char *likely_passes(const Config *config, const char *build, const Case *item)
{
    item = item->members ? item->members->pdata[0] : item;
    fprintf(stderr, "Looking for the passes of %s in a profile of %s\n", item->pipeline,
            item->model);
    g_autoptr(GError) problem = NULL;
    char *list = local_ask(config, build, item, (const char *[]){"survey", NULL}, &problem);
    return list ? list
                : g_strconcat("Found no passes, since there is no profile: ", problem->message,
                              NULL);
}

static bool check_pipeline(json_t *checks, const Config *config, const Pipeline *pipeline,
                           const char *build)
{
    g_autofree char *name = g_strconcat("pipeline ", pipeline->name, NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) cases =
        cases_find(config, (char *[]){pipeline->name, NULL}, NULL, build, &problem);
    if (!cases)
        return note(checks, name, problem->message, NULL);
    const char *obstacle = ((Case *)cases->pdata[0])->obstacle;
    if (obstacle || (!build && pipeline_mentions(pipeline, "{build}"))) {
        g_autofree char *remark = g_strdup_printf(
            "models: %u; to try one, build the compiler and add --build FOLDER", cases->len);
        return note(checks, name, obstacle, remark);
    }
    const Case *item = smallest_case(config, cases);
    fprintf(stderr, "Trying %s on %s\n", pipeline->name, item->model);
    g_autoptr(CaseResult) result = try_case(config, build, *item, &problem);
    if (!result || result->status != CASE_OK)
        return note(checks, name, result ? result->message : problem->message, NULL);
    g_autofree char *tried = g_strdup_printf("models: %u; tried %s", cases->len, result->model);
    g_autofree char *advice = pipeline_attributes_by(pipeline, "none")
                                  ? likely_passes(config, build, item)
                                  : g_strdup(result->message);
    g_autofree char *remark = g_strjoin("\n", tried, advice, NULL);
    return note(checks, name, NULL, remark);
}

static bool check_config(json_t *checks, const Config *config, const char *folder)
{
    g_autofree char *build = folder ? g_canonicalize_filename(folder, NULL) : NULL;
    bool is_well = true;
    FOR_EACH (const PipelineConfig, chosen, config->pipelines)
        is_well &= check_pipeline(checks, config, &chosen->pipeline, build);
    if (secret_is_configured(&config->repository)) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(Repository) repository = repository_new(config, &problem);
        g_autofree char *tip = repository ? repository_peek(repository, &problem) : NULL;
        g_autofree char *cause = problem ? vault_mask(&config->vault, problem->message) : NULL;
        is_well &= note(checks, "repository", cause, "is reachable, and has the branch");
    }
    return is_well;
}

bool doctor_check(json_t *checks, const Config *config, const char *build, GError **error)
{
    bool is_well = check_counters(checks, config, error);
    if (*error)
        return false;
    is_well &= check_sandbox(checks, config);
    return (!config || check_config(checks, config, build)) && is_well;
}
