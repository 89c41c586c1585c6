#include "daemon/desk/profile.h"

#include "daemon/config/models.h"
#include "daemon/desk/folders.h"
#include "daemon/executors/local.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/told.h"

void profile_request_clear(ProfileRequest *request)
{
    char *texts[] = {request->pipeline, request->model, request->pass,   request->former_pass,
                     request->base,     request->head,  request->merged, request->metric};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&request->difference, profile_difference_free);
    g_clear_pointer(&request->before, profile_free);
    g_clear_pointer(&request->after, profile_free);
    json_decref(request->ranking);
    g_clear_pointer(&request->executor, executor_free);
    site_hold_clear(&request->hold);
}

static void set_default(char **text, const char *value)
{
    *text = *text ? *text : g_strdup(value);
}

/* What the command line leaves open comes from the finding. */
static bool follow_finding(ProfileRequest *request, Store *store, GError **error)
{
    g_autoptr(Finding) finding = store_finding_as_measured(store, request->finding);
    const Change *series = finding ? profile_series_of(finding) : NULL;
    if (!series)
        return store_check(store, error) &&
               fail(error, ERROR_INPUT,
                    finding
                        ? "only a measured slowdown in instructions, time or memory has a profile"
                        : "there is no such finding");
    request->former_pass = request->pass ? NULL : g_strdup(series->former_pass);
    request->of_produced |= g_str_has_prefix(series->metric, RUN_PREFIX);
    set_default(&request->pipeline, series->pipeline);
    set_default(&request->model, series->model);
    set_default(&request->pass, series->pass);
    g_autoptr(Finding) shown = request->head ? NULL : store_finding(store, request->finding);
    request->merged = shown ? g_strdup(shown->bad) : NULL;
    set_default(&request->metric, shown && shown->profile ? shown->profile->metric : NULL);
    set_default(&request->base, request->head ? NULL : finding->good);
    set_default(&request->head, finding->bad);
    return true;
}

/* They are of one pipeline. */
static GPtrArray *choose_cases(const GPtrArray *cases, const char *model, GError **error)
{
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (!model || g_str_equal(item->model, model + (g_str_has_prefix(model, "./") ? 2 : 0)))
            g_ptr_array_add(fitting, item);
    const Case *first = fitting->len ? fitting->pdata[0] : NULL;
    if (first && first->config == ((const Case *)fitting->pdata[fitting->len - 1])->config)
        return g_steal_pointer(&fitting);
    if (first)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "several pipelines fit; choose one, as with --pipeline '%s'", first->pipeline);
    else
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "no such pipeline has the model \"%s\"",
                    model ? model : "");
    return NULL;
}

/* Replaces the name, or NULL for the tip, by its hash. */
static bool build(ProfileRequest *request, char **name, GError **error)
{
    g_autofree char *given = *name;
    *name = site_hold_provide(&request->hold, request->config, given, error);
    return *name;
}

static bool build_revisions(ProfileRequest *request, GError **error)
{
    if (!request->config->build.artifacts)
        return fail(error, ERROR_INPUT, "%s has no `build`; name a built folder, as in ./build",
                    request->config->path);
    g_autofree char *head = site_hold_obtain(&request->hold, request->config, request->head, error);
    if (!head || (request->base && !build(request, &request->base, error)) ||
        !build(request, &request->head, error))
        return false;
    request->executor = local_executor_new(request->config, request->hold.repository, 0, error);
    return request->executor;
}

static bool prepare(ProfileRequest *request, const Case *item, GError **error)
{
    const Pipeline *pipeline = &item->config->pipeline;
    const char *metric = request->metric ? request->metric : INSTRUCTIONS;
    if (!g_str_equal(metric_base(metric), INSTRUCTIONS) && !metric_is_sampled(metric))
        return fail(error, ERROR_INPUT,
                    "\"%s\" has no profile; the metric is instructions, cpu_time, wall_time, "
                    "page_faults, peak_memory or allocated_memory",
                    metric);
    request->of_produced |= g_str_has_prefix(metric, RUN_PREFIX);
    if (request->of_produced && !(pipeline->run && *pipeline->run))
        return fail(error, ERROR_INPUT, "the pipeline %s does not run its output", pipeline->name);
    bool is_built =
        request->head ? !folder_is_named(request->head) : pipeline_mentions(pipeline, "{build}");
    return !is_built || build_revisions(request, error);
}

static bool take(ProfileRequest *request, Store *store, GPtrArray *cases, GError **error)
{
    const Case *item = cases->pdata[0];
    ProfiledPair pair = {request->config, request->executor,     request->hold.repository,
                         request->base,   .head = request->head, .merged = request->merged};
    g_autofree char *metric =
        g_strconcat(request->of_produced ? RUN_PREFIX : "",
                    metric_base(request->metric ? request->metric : INSTRUCTIONS), NULL);
    pair.is_sampled = metric_is_sampled(metric);
    Change series = {.pipeline = (char *)item->pipeline,
                     .model = item->model,
                     .pass = request->pass && !request->of_produced ? request->pass : TOTAL,
                     .former_pass = request->former_pass,
                     .metric = metric};
    bool is_corpus = cases->len > 1;
    request->ranking = is_corpus ? corpus_rank(&pair, cases, &series, error) : NULL;
    g_autofree char *models = words_count(cases->len, "model");
    series.model = is_corpus ? models : series.model;
    if (is_corpus
            ? !request->ranking ||
                  !corpus_profile(&pair, cases, &series, &request->before, &request->after, error)
            : !profile_take_pair(&pair, item, &series, &request->before, &request->after, error))
        return false;
    if (request->before->frames->len == 1 && request->after->frames->len == 1 && !pair.is_sampled)
        return fail(error, ERROR_INPUT,
                    "the case ran no pass \"%s\"; `passwatch measure --all` lists its passes",
                    series.pass);
    request->difference = profile_compare_pair(&pair, &series, request->before, request->after);
    return !is_corpus || pair.base ||
           corpus_keep(store, request->difference, pair.executor ? pair.head : NULL, error);
}

bool profile_request_answer(ProfileRequest *request, Store *store, GError **error)
{
    if (request->finding && !follow_finding(request, store, error))
        return false;
    const Config *config = request->config;
    GStrv pipelines = request->pipeline ? (char *[]){request->pipeline, NULL} : NULL;
    const char *folder = folder_is_named(request->head) ? request->head : NULL;
    if (!config_has_pipelines(config, pipelines, error) || !models_check(config, error))
        return false;
    g_autoptr(GPtrArray) cases = cases_find(config, pipelines, NULL, folder, error);
    g_autoptr(GPtrArray) chosen = cases ? choose_cases(cases, request->model, error) : NULL;
    return chosen && prepare(request, chosen->pdata[0], error) &&
           take(request, store, chosen, error);
}
