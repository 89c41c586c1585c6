#include "daemon/cases/cases.h"

#include "daemon/build/locks.h"
#include "daemon/build/plugin.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/download.h"
#include "daemon/cases/expectations.h"
#include "daemon/config/claim.h"
#include "daemon/config/family.h"
#include "passes/compile/launch.h"
#include "probes/counters/counter.h"
#include "probes/process/process.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/series_key.h"

void case_free(Case *item)
{
    g_free(item->model);
    g_clear_pointer(&item->entry, model_entry_free);
    g_free(item->definition);
    g_free(item->toolchain);
    g_free(item->plugin);
    g_free(item->rules);
    g_free(item->refusal);
    g_free(item->obstacle);
    g_clear_pointer(&item->members, g_ptr_array_unref);
    g_free(item);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

char *cases_check_counters(const char *counters, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    g_autofree char *program = toolchain_helper("passwatch-measure");
    Process check = {.argv = (const char *[]){program, "check", counters, NULL}};
    return machine < 0 ? NULL : process_output(&check, error);
}

/* Only PAPI's own runs give those for each pass. */
static bool judges_events(const PipelineConfig *config)
{
    for (const char *const *event =
             (const char *[]){"cycles", "branch_misses", "cache_misses", NULL};
         *event; event++)
        if (config->thresholds && g_hash_table_contains(config->thresholds, *event))
            return true;
    return false;
}

const char *cases_choose_auto(const PipelineConfig *config, bool has_papi)
{
    bool takes_papi = has_papi && (exact_obstacle() || (config && judges_events(config)));
    return takes_papi ? PAPI_COUNTERS : EXACT_COUNTERS;
}

static bool choose_counters(Case *common, char **papi_problem, GError **error)
{
    const char *asked = common->config->counters;
    common->counters = asked;
    if (!g_str_equal(asked, AUTO_COUNTERS) && !g_str_equal(asked, PAPI_COUNTERS))
        return true;
    if (!*papi_problem)
        *papi_problem = cases_check_counters(PAPI_COUNTERS, error);
    if (!*papi_problem)
        return false;
    bool has_papi = !**papi_problem;
    if (g_str_equal(asked, AUTO_COUNTERS)) {
        common->counters = cases_choose_auto(common->config, has_papi);
        common->adds_events = has_papi && case_counts_exactly(common);
    } else if (!has_papi) {
        common->obstacle = g_strdup(*papi_problem);
    }
    return true;
}

static bool find_program(const Config *config, Case *common, const char *installed, GError **error)
{
    const Pipeline *pipeline = &common->config->pipeline;
    const char *name =
        strstr(pipeline->command[0], "{tool}") ? pipeline->tool : pipeline->command[0];
    Plan plan = {.pipeline = pipeline, .directory = config->directory, .build = installed};
    const char *search_path = g_environ_getenv(pipeline->env, "PATH");
    bool is_built = strstr(name, "{build}") || (search_path && strstr(search_path, "{build}"));
    g_autofree char *program = is_built && !installed ? NULL : launch_find_program(&plan);
    if (!program && (!is_built || installed))
        return fail(error, ERROR_INPUT, "%s: the pipeline \"%s\" runs %s, which is not %s",
                    common->config->place, pipeline->name, name,
                    is_built ? "in the folder that stands for {build}" : "installed");
    /* Results that were PAPI's by choice must not pass for a sign that `auto` had to fall back. */
    g_autofree char *toolchain = toolchain_of_program(program);
    common->toolchain =
        g_strconcat(toolchain, g_str_equal(common->counters, PAPI_COUNTERS) ? "+" : "", NULL);

    g_autoptr(GError) problem = NULL;
    if (program && pipeline_needs_plugin(pipeline))
        common->plugin = plugin_for_tool(config, pipeline, program, &problem);
    if (problem && pipeline_does_without_plugin(pipeline))
        fprintf(stderr, "Hooks take the plugin's place, since passwatch %s\n", problem->message);
    else if (problem && !common->obstacle)
        common->obstacle = g_strdup(problem->message);
    return supervise_may_go_on(error);
}

static const Pipeline *pipeline_of(const Case *item)
{
    return item->entry ? &item->entry->pipeline : &item->config->pipeline;
}

/* Takes `entry`. */
static Case *add_case(const Case *common, const char *model, ModelEntry *entry, const char *digest,
                      GPtrArray *cases)
{
    Case *item = g_memdup2(common, sizeof *common);
    item->model = g_strdup(model);
    item->entry = entry;
    g_autofree char *placed = g_strconcat(digest, entry ? entry->folder : NULL, NULL);
    item->definition = pipeline_digest(pipeline_of(item), placed);
    item->toolchain = g_strdup(common->toolchain);
    item->plugin = g_strdup(common->plugin);
    item->obstacle = g_strdup(common->obstacle);
    g_ptr_array_add(cases, item);
    return item;
}

/* Pipelines share the corpus, and a model can take seconds to read. So each is read once. */
typedef struct {
    const Config *config;
    GHashTable *digests; /* by model */
    GHashTable *entries; /* of the pipeline at hand */
} ModelDigests;

static char *fetch_and_digest(const Config *config, const char *model, GError **error)
{
    const CorpusEntry *entry = download_entry(config, model);
    if (entry)
        return download_model(config, entry, error) ? g_ascii_strdown(entry->sha256, -1) : NULL;
    g_autofree char *file = models_file(config, model, error);
    return file ? files_digest(file, error) : NULL;
}

static bool add_model(const ModelDigests *known, const Case *common, const char *model,
                      GPtrArray *cases, GError **error)
{
    char *digest = g_hash_table_lookup(known->digests, model);
    if (!digest && (digest = fetch_and_digest(known->config, model, error)))
        g_hash_table_insert(known->digests, g_strdup(model), digest);
    g_autofree char *path = g_canonicalize_filename(model, known->config->directory);
    g_autofree char *file = digest ? models_file(known->config, model, error) : NULL;
    if (!file)
        return false;
    Case *item = add_case(common, model, entries_take(known->entries, model), digest, cases);
    return expectations_add(item, path, file, error);
}

/* A family's definition and toolchain change when any member's do. */
static bool add_family(const ModelDigests *known, const Case *common, const char *name,
                       GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) models = family_models(known->config->directory, name, error);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GString) definitions = g_string_new(NULL);
    g_autoptr(GString) toolchains = g_string_new(NULL);
    if (!models)
        return false;
    FOR_EACH (const FamilyModel, sized, models) {
        if (!add_model(known, common, sized->model, members, error))
            return false;
        Case *member = members->pdata[members->len - 1];
        member->size = sized->size;
        g_string_append_printf(definitions, "%.0f:%s ", sized->size, member->definition);
        g_string_append(toolchains, member->toolchain);
    }
    Case *family = add_case(common, name, NULL, definitions->str, cases);
    family->members = g_steal_pointer(&members);
    g_free(family->toolchain);
    family->toolchain = g_compute_checksum_for_string(G_CHECKSUM_SHA256, toolchains->str, -1);
    return true;
}

static bool add_cases(const ModelDigests *known, const Case *common, const GPtrArray *models,
                      GPtrArray *cases, GError **error)
{
    FOR_EACH (const char, model, models)
        if (!(strstr(model, SIZE_MARK) ? add_family : add_model)(known, common, model, cases,
                                                                 error))
            return false;
    return true;
}

GPtrArray *cases_find(const Config *config, GStrv pipelines, const Schedule *schedule,
                      const char *installed, GError **error)
{
    return cases_find_for(config, pipelines, schedule, installed, NULL, error);
}

GPtrArray *cases_find_for(const Config *config, GStrv pipelines, const Schedule *schedule,
                          const char *installed, const char *papi_there, GError **error)
{
    if (!config_has_pipelines(config, pipelines, error))
        return NULL;
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GHashTable) digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *papi_problem = g_strdup(papi_there);
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        const char *name = chosen->pipeline.name;
        if (!pipeline_is_chosen(pipelines, name))
            continue;
        g_autoptr(Case) common =
            g_memdup2(&(Case){.config = chosen, .pipeline = name}, sizeof(Case));
        g_autoptr(GHashTable) entries = NULL;
        g_autoptr(GPtrArray) models =
            models_find_entries(config, chosen, schedule, &entries, error);
        if (!models || !choose_counters(common, &papi_problem, error) ||
            !find_program(config, common, installed, error) ||
            !add_cases(&(ModelDigests){config, digests, entries}, common, models, cases, error))
            return NULL;
    }
    if (cases->len == 0 && schedule) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "no pipeline of the schedule %s takes a model of its corpus", schedule->name);
        return NULL;
    }
    return g_steal_pointer(&cases);
}

static bool add_keys(const Config *config, GHashTable *keys)
{
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        g_autoptr(GPtrArray) models = models_find(config, chosen, NULL, NULL);
        if (!models)
            return false;
        FOR_EACH (const char, model, models)
            series_table_put(keys, (SeriesKey){.pipeline = chosen->pipeline.name, .model = model},
                             NULL);
    }
    return true;
}

GHashTable *cases_of_config(const Config *config)
{
    g_autoptr(GHashTable) keys = series_table_new(NULL);
    g_auto(GStrv) sharers = claim_sharers(config);
    for (char **path = sharers; *path; path++) {
        g_autoptr(Config) other = config_load(*path, NULL);
        if (!other || !add_keys(other, keys))
            return NULL;
    }
    return add_keys(config, keys) ? g_steal_pointer(&keys) : NULL;
}

bool case_is_counted(const Case *item)
{
    return counters_count_instructions(item->counters);
}

bool case_counts_exactly(const Case *item)
{
    return counters_are_exact(item->counters);
}

bool case_minds_load(const Case *item)
{
    return !case_counts_exactly(item) &&
           (!case_is_counted(item) || judges_events(item->config) || item->config->pipeline.events);
}

void case_fall_back(Case *item)
{
    item->counters = counters_fallback(item->adds_events);
    if (item->members)
        FOR_EACH (Case, member, item->members)
            case_fall_back(member);
}

Plan case_plan(const Config *config, const Case *item, const char *build, int first_repeat)
{
    if (item->members)
        item = item->members->pdata[item->members->len - 1];
    return (Plan){.pipeline = pipeline_of(item),
                  .model = item->model,
                  .definition = item->definition,
                  .counters = item->counters,
                  .directory = config->directory,
                  .folder = item->entry ? item->entry->folder : NULL,
                  .build = build,
                  .rules = item->rules,
                  .refusal = item->refusal,
                  .toolchain = item->toolchain,
                  .run_memory = item->id ? config->run_memory : NULL,
                  .sandbox = config_sandbox(config),
                  .adds_events = item->adds_events,
                  .reuses_run = first_repeat == 0,
                  .first_repeat = first_repeat};
}
