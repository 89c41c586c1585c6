#include "daemon/executors/cluster_executor.h"

#include "daemon/build/site.h"
#include "daemon/cases/families.h"
#include "daemon/executors/building.h"
#include "daemon/executors/plans.h"
#include "daemon/executors/slurm/cluster.h"
#include "reports/judge/compare.h"
#include "schema/base/each.h"

/* The tasks for one revision's artifacts. */
typedef struct {
    const Builder *builder;
    const char *hash;
    char *site;
    char *tree;
    GStrv argv;
    GArray *tasks;
} Wave;

static void clear_task(gpointer data)
{
    Task *task = data;
    g_free((char *)task->process.input);
    task_clear(task);
}

static Wave wave_new(const Builder *builder, const char *hash, const char *const *words)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    g_array_set_clear_func(tasks, clear_task);
    return (Wave){builder,
                  hash,
                  site_path(builder->config),
                  builder_locate(builder, hash),
                  plans_command(words),
                  tasks};
}

static void wave_clear(Wave *wave)
{
    g_free(wave->site);
    g_free(wave->tree);
    g_strfreev(wave->argv);
    g_array_unref(wave->tasks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wave, wave_clear)

/* Only exact counts are safe from other jobs on the node. A run without them is for its time. */
static Placement placement_of(const Case *item, Repeats repeats)
{
    Criteria criteria = {.thresholds = item->config->thresholds};
    bool is_timed = repeats.native > 0 && repeats.counted == 0;
    return case_counts_exactly(item) && criteria_is_steady(&criteria, item->counters) && !is_timed
               ? PLACE_SHARED
               : PLACE_ALONE;
}

static bool wave_add(Wave *wave, const Case *item, Repeats repeats, GError **error)
{
    char *plan = plans_write(wave->builder->config, (Artifacts){wave->site, wave->tree}, item,
                             repeats, error);
    Task task = {.process = {.argv = (const char *const *)wave->argv, .input = plan},
                 .placement = placement_of(item, repeats)};
    if (plan)
        g_array_append_val(wave->tasks, task);
    return plan;
}

static bool install(gpointer data, GError **error)
{
    const Wave *wave = data;
    return builder_install(wave->builder, wave->hash, error);
}

static bool wave_run(Wave *wave, GError **error)
{
    g_autoptr(Build) build = builder_find(wave->builder, wave->hash);
    g_autofree char *subject = g_strjoin(" ", wave->hash, build ? build->digest : NULL, NULL);
    g_autofree char *witness = g_build_filename(wave->site, BUILD_RECORD, NULL);
    return cluster_run(wave->builder->host, (Task *)wave->tasks->data, wave->tasks->len,
                       &(SiteNeed){subject, witness, install, wave}, error);
}

static GPtrArray *measure(Executor *executor, const char *hash, const GPtrArray *cases,
                          Repeats repeats, GError **error)
{
    g_auto(Wave) wave = wave_new(builder_of(executor), hash, NULL);
    repeats.wants_inputs = true;
    g_autoptr(GPtrArray) members = families_unfold(cases);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    FOR_EACH (const Case, item, members) {
        CaseResult *result = plans_start_result(item);
        g_ptr_array_add(results, result);
        g_autoptr(GError) problem = NULL;
        if (result->status == CASE_OK && !wave_add(&wave, item, repeats, &problem))
            plans_add_output(result, NULL, &problem);
    }
    if (!wave_run(&wave, error))
        return NULL;
    guint next = 0;
    FOR_EACH (CaseResult, result, results) {
        if (result->status != CASE_OK)
            continue;
        g_autoptr(GError) problem = NULL;
        g_autofree char *output = task_output(&g_array_index(wave.tasks, Task, next++), &problem);
        plans_add_output(result, output, &problem);
    }
    return building_settle(executor,
                           plans_finish(wave.builder->config, cases, g_steal_pointer(&results)));
}

static char *ask(Executor *executor, const char *hash, const Case *item, const char *const *words,
                 GError **error)
{
    g_auto(Wave) wave = wave_new(builder_of(executor), hash, words);
    return wave_add(&wave, item, (Repeats){0}, error) && wave_run(&wave, error)
               ? task_output((Task *)wave.tasks->data, error)
               : NULL;
}

/* As many as the cluster is given at once. */
static GPtrArray *next_batch(Executor *executor, const GPtrArray *cases, guint *done)
{
    const SlurmConfig *slurm = &builder_of(executor)->config->slurm;
    GPtrArray *batch = g_ptr_array_new();
    while (*done < cases->len && batch->len < (guint)(slurm->jobs * slurm->batch))
        g_ptr_array_add(batch, cases->pdata[(*done)++]);
    return batch;
}

typedef struct {
    BuildAttempt *attempt;
    Task task;
} BuildTask;

static bool prepare_build(gpointer data, GError **error)
{
    BuildTask *build = data;
    return builder_prepare(build->attempt, build->task.key, error);
}

static bool run_build(BuildAttempt *attempt, GError **error)
{
    const Builder *builder = attempt->builder;
    BuildTask build = {attempt, {.process = attempt->process, .placement = PLACE_BUILD}};
    g_autofree char *witness = g_build_filename(attempt->process.directory, BUILD_STAMP, NULL);
    g_autofree char *subject = g_strjoin("-", attempt->hash, builder->recipe, NULL);
    bool ran =
        cluster_run(builder->host, &build.task, 1,
                    &(SiteNeed){subject, witness, prepare_build, &build}, error) &&
        (!build.task.setback || fail(error, ERROR_INFRASTRUCTURE, "cannot build " SHORT_HASH ": %s",
                                     attempt->hash, build.task.setback));
    attempt->is_recalled = ran && !builder_is_prepared(builder, build.task.key);
    /* A resumed job cannot tell whether it was, and has to ask for the same builds. */
    attempt->is_incremental = builder->config->build.incremental;
    attempt->outcome = build.task.outcome;
    build.task.outcome = (Outcome){0};
    task_clear(&build.task);
    return ran;
}

/* The nodes are the machine, and what they have installed is part of the toolchain. */
static GPtrArray *find_cases(Executor *executor, const Job *job, GError **error)
{
    const Cluster *cluster = builder_of(executor)->host;
    return building_find_cases((BuildingExecutor *)executor, job, cluster->papi_problem,
                               cluster->node.software, error);
}

static void release(Executor *executor)
{
    BuildingExecutor *own = (BuildingExecutor *)executor;
    g_clear_pointer((Cluster **)&own->builder.host, cluster_free);
    building_close(own);
    g_free(own);
}

Executor *cluster_executor_new(const Config *config, const Repository *repository, Store *store,
                               const Job *job, GError **error)
{
    BuildingExecutor *own = g_new(BuildingExecutor, 1);
    Builder builder = {.config = config,
                       .repository = repository,
                       .job = job->id,
                       .run = run_build,
                       .vacate = batches_recall_all};
    if (building_open(own, builder, error))
        own->builder.host = cluster_open(config, store, job, error);
    g_autoptr(Executor) executor = &own->executor;
    executor->free = release;
    if (!own->builder.host)
        return NULL;
    executor->machine = cluster_machine(own->builder.host);
    executor->shares_turns = true;
    executor->inputs = inputs_new(config, true);
    executor->find_cases = find_cases;
    executor->next_batch = next_batch;
    executor->measure = measure;
    executor->ask = ask;
    return g_steal_pointer(&executor);
}
