#include "daemon/reduce/reduce.h"

#include "daemon/build/home.h"
#include "daemon/config/family.h"
#include "daemon/config/models.h"
#include "daemon/executors/building.h"
#include "daemon/executors/local.h"
#include "daemon/reduce/headers.h"
#include "daemon/reduce/kept.h"
#include "daemon/reduce/reducers.h"
#include "daemon/reduce/trend.h"
#include "passes/models/model.h"
#include "probes/process/supervise.h"
#include "reports/render/reduction.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/store/told.h"

enum {
    PROGRESS_MICROSECONDS = 2 * G_USEC_PER_SEC,
    /* While nothing gets smaller. */
    SIGN_OF_LIFE_MICROSECONDS = 15 * G_USEC_PER_SEC,
};

typedef struct {
    const ReduceOrder *order;
    Reduction *reduction;
    gint64 last_said;
} Progress;

static bool save(const Progress *progress, const Search *search, GError **error)
{
    const ReduceOrder *order = progress->order;
    progress->reduction->cost = search->cost;
    return (!order->output || files_replace(order->output, search->best, error)) &&
           (!order->repository ||
            kept_save(order->config, order->finding, progress->reduction, search->best, error));
}

static void report(const Search *search, bool is_better)
{
    Progress *progress = search->data;
    if (is_better)
        save(progress, search, NULL);
    gint64 now = g_get_monotonic_time();
    if (now - progress->last_said < (is_better ? PROGRESS_MICROSECONDS : SIGN_OF_LIFE_MICROSECONDS))
        return;
    progress->last_said = now;
    g_autofree char *size = words_reduced_size(progress->reduction);
    g_autofree char *line =
        g_strdup_printf("%s: %s, after %u tries; %.0f s are left", search->reducer, size,
                        search->tries, sides_seconds_left(search->sides));
    progress->order->narrator.note(progress->order->narrator.data, line);
}

/* With the weights that lie beside it. */
static double size_of(const char *file, GBytes *bytes)
{
    double size = (double)g_bytes_get_size(bytes);
    g_autoptr(Model) model = model_parse(g_bytes_get_data(bytes, NULL), (gsize)size, NULL);
    g_autoptr(GList) names = model ? g_hash_table_get_keys(model->weight_files) : NULL;
    g_autofree char *folder = g_path_get_dirname(file);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_build_filename(folder, name->data, NULL);
        g_autoptr(GBytes) weights = files_map(path, NULL);
        size += weights ? (double)g_bytes_get_size(weights) : 0;
    }
    return size;
}

static Reduction *reduction_of(const Sides *sides, const Symptom *symptom)
{
    Reduction reduction = {.good = g_strdup(symptom->finding->good),
                           .bad = g_strdup(symptom->finding->bad),
                           .pipeline = g_strdup(sides->item->pipeline),
                           .model = g_strdup(sides->item->model),
                           .file = g_strdup(sides->name),
                           .pass = g_strdup(symptom->passes[AFTER]),
                           .metric = g_strdup(symptom->metric),
                           .original_size = symptom->original.size,
                           .cost = symptom->original};
    return g_memdup2(&reduction, sizeof reduction);
}

static void resume(const Progress *progress, Search *search)
{
    const ReduceOrder *order = progress->order;
    g_autoptr(Reduction) earlier =
        order->repository ? kept_smaller(order->config, order->finding) : NULL;
    g_autoptr(GBytes) model = earlier ? files_map(earlier->file, NULL) : NULL;
    search->reducer = "the earlier result";
    if (model && search_offer(search, model))
        progress->reduction->growth = g_steal_pointer(&earlier->growth);
}

static Reduction *shrink(const ReduceOrder *order, Sides *sides, const Symptom *symptom,
                         GBytes *model, GError **error)
{
    g_autoptr(Reduction) reduction = reduction_of(sides, symptom);
    Progress progress = {order, reduction, g_get_monotonic_time()};
    g_auto(Search) search = {sides, symptom, report, .data = &progress};
    search_start(&search, model, symptom->original);
    resume(&progress, &search);
    if (sides_seconds_left(sides) == 0 && search.best == model)
        return NULL;
    if (!save(&progress, &search, error))
        return NULL;

    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    reducers_run(&search, remarks);
    g_ptr_array_add(remarks, NULL);
    g_autofree char *lines = g_strjoinv("\n", (GStrv)remarks->pdata);
    reduction->remark = *lines ? vault_mask(&order->config->vault, lines) : NULL;
    reduction->end = !supervise_may_go_on(NULL)       ? REDUCTION_STOPPED
                     : sides_seconds_left(sides) == 0 ? REDUCTION_OUT_OF_TIME
                                                      : REDUCTION_FINISHED;
    if (!reduction->growth)
        reduction->growth = trend_in_words(search.family, symptom->metric);
    return save(&progress, &search, error) ? g_steal_pointer(&reduction) : NULL;
}

static Reduction *reduce_on(const ReduceOrder *order, Sides *sides, GError **error)
{
    g_autofree char *line =
        g_strdup_printf("Measuring %s on %s", sides->item->pipeline, sides->item->model);
    order->narrator.note(order->narrator.data, line);
    sides->deadline = g_get_monotonic_time() + (gint64)(order->seconds * G_USEC_PER_SEC);
    g_autoptr(GBytes) model = files_read(sides->file, error);
    g_auto(Symptom) symptom = {0};
    Reduction *reduction = NULL;
    if (model && symptom_learn(&symptom, order->finding, sides, model, error) &&
        (symptom_is_timed(&symptom) || sides_take_cores(sides, error))) {
        g_autoptr(GBytes) whole = headers_take_in(&symptom, sides, model);
        symptom.original.size = size_of(sides->file, whole ? whole : model);
        reduction = shrink(order, sides, &symptom, whole ? whole : model, error);
    }
    supervise_sweep();
    if (!reduction && sides_seconds_left(sides) == 0) {
        g_clear_error(error);
        if (supervise_may_go_on(error))
            g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE,
                        "the time was up before the model had been measured once");
    }
    return reduction;
}

/* Of a family, the member that fails or else the largest. */
static const Case *find_case(const Config *config, const GPtrArray *cases, const Finding *finding,
                             GError **error)
{
    const Change *lead = finding_lead(finding);
    g_autofree char *model = family_choose(config->directory, lead->model, finding->message, NULL);
    FOR_EACH (const Case, item, cases) {
        if (g_strcmp0(item->model, model) == 0)
            return item;
        for (guint i = 0; item->members && i < item->members->len; i++)
            if (g_strcmp0(((Case *)item->members->pdata[i])->model, model) == 0)
                return item->members->pdata[i];
    }
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "the pipeline \"%s\" no longer has %s",
                lead->pipeline, lead->model);
    return NULL;
}

bool reduce_is_possible(const Finding *finding, GError **error)
{
    if (!finding)
        return fail(error, ERROR_INPUT, "there is no such finding");
    if (finding->origin == ORIGIN_IMPORT || !finding->good)
        return fail(error, ERROR_INPUT, "passwatch never built a good revision for this finding");
    const Change *lead = finding_judged_lead(finding);
    if (!lead)
        return fail(error, ERROR_INPUT, "a broken build has no model to reduce");
    return finding_is_failure(finding) || change_delta(lead) > 0 ||
           fail(error, ERROR_INPUT, "only a slowdown or a failure can be reduced");
}

/* Each better model takes the output's place, which would be the end of a device. */
static bool may_write(const char *output, const char *file, GError **error)
{
    if (output && g_file_test(output, G_FILE_TEST_EXISTS) &&
        !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INPUT, "%s is not a regular file", output);
    g_autofree char *one = output ? realpath(output, NULL) : NULL;
    g_autofree char *other = realpath(file, NULL);
    return !one || g_strcmp0(one, other) != 0 ||
           fail(error, ERROR_INPUT, "%s is the finding's own model; name another file", output);
}

/* A guard may change the recipe, so it comes before either build. */
static Executor *build_both(const Repository *repository, const Finding *finding, GError **error)
{
    home_guard_against(repository, finding->good);
    home_guard_against(repository, finding->bad);
    g_autoptr(Executor) executor = local_executor_new(repository->config, repository, 0, error);
    return executor && building_require(executor, finding->good, error) &&
                   building_require(executor, finding->bad, error)
               ? g_steal_pointer(&executor)
               : NULL;
}

Reduction *reduce_finding(const ReduceOrder *order, GError **error)
{
    const Config *config = order->config;
    const Repository *repository = order->repository;
    const Finding *finding = order->finding;
    if (!reduce_is_possible(finding, error))
        return NULL;
    g_autofree char *folder = repository ? NULL : g_canonicalize_filename(finding->bad, NULL);
    g_autoptr(GPtrArray) cases =
        cases_find(config, (char *[]){finding_lead(finding)->pipeline, NULL}, NULL, folder, error);
    const Case *item = cases ? find_case(config, cases, finding, error) : NULL;
    g_autofree char *file = item ? models_file(config, item->model, error) : NULL;
    if (!file || !may_write(order->output, file, error))
        return NULL;
    g_autoptr(Executor) executor = repository ? build_both(repository, finding, error) : NULL;
    g_auto(Sides) sides = {config, executor, {finding->good, finding->bad}, item, .file = file};
    return (executor || !repository) && sides_open(&sides, error) ? reduce_on(order, &sides, error)
                                                                  : NULL;
}

bool reduce_as_job(ReduceOrder order, Store *store, gint64 finding, GError **error)
{
    if (!order.seconds)
        return true;
    g_autoptr(Finding) measured = store_finding_as_measured(store, finding);
    order.finding = measured;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Reduction) reduction = reduce_finding(&order, &problem);
    if (!supervise_may_go_on(error) || !store_check(store, error))
        return false;
    if (reduction || !measured)
        return true;
    g_autofree char *cause = vault_mask(&order.config->vault, problem->message);
    reduction = kept_smaller(order.config, measured);
    Reduction failed = reduction ? *reduction : (Reduction){measured->good, .bad = measured->bad};
    failed.end = reduction ? REDUCTION_OUT_OF_TIME : REDUCTION_FAILED;
    failed.remark = cause;
    return kept_save(order.config, measured, &failed, NULL, error);
}
