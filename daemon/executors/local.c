#include "daemon/executors/local.h"

#include "daemon/build/locks.h"
#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/families.h"
#include "daemon/executors/building.h"
#include "daemon/executors/plans.h"
#include "daemon/executors/slurm/batch.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/metric.h"

enum {
    BATCH_PER_CORE = 5 /* enough to keep the cores busy, few enough to step aside soon */
};

/* One case on its way through the measuring process. */
typedef struct {
    const Config *config;
    const char *build;
    const Case *item;
    Repeats repeats;
    CaseResult *result;
} Measuring;

static char *start_process(const Measuring *measuring, const char *const *words, GError **error)
{
    g_auto(GStrv) argv = plans_command(words);
    g_auto(GStrv) environment = vault_clean_environment(&measuring->config->vault);
    g_autofree char *input =
        plans_write(measuring->config, (Artifacts){measuring->build, measuring->build},
                    measuring->item, measuring->repeats, error);
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .input = input};
    return input ? process_output(&process, error) : NULL;
}

static void measure_one(Measuring measuring, int native, int counted)
{
    if (measuring.result->status != CASE_OK || native + counted == 0)
        return;
    measuring.repeats.is_counted_later =
        case_counts_exactly(measuring.item) && measuring.repeats.counted > counted;
    measuring.repeats.native = native;
    measuring.repeats.counted = counted;
    measuring.repeats.earlier = measuring.result;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = start_process(&measuring, NULL, &error);
    plans_add_output(measuring.result, output, &error);
}

static void count_in_pool(gpointer data, gpointer unused G_GNUC_UNUSED)
{
    const Measuring *measuring = data;
    measure_one(*measuring, 0, measuring->repeats.counted);
}

static double native_seconds(const Measuring *measuring)
{
    const Series *time = case_result_find(measuring->result, TOTAL, CPU_TIME);
    return time ? series_mean(time) : 0;
}

/* So that no core is left with a long case at the end. */
static int longest_first(const void *left, const void *right)
{
    return (native_seconds(left) < native_seconds(right)) -
           (native_seconds(left) > native_seconds(right));
}

GPtrArray *local_measure(const Config *config, const char *build, const GPtrArray *cases,
                         Repeats repeats, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    if (machine < 0)
        return NULL;
    g_autoptr(GPtrArray) members = families_unfold(cases);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    g_autofree Measuring *all = g_new(Measuring, members->len);
    for (guint i = 0; i < members->len; i++) {
        const Case *item = members->pdata[i];
        all[i] = (Measuring){config, build, item, repeats, plans_start_result(item)};
        g_ptr_array_add(results, all[i].result);
        bool counts_now = case_is_counted(item) && !case_counts_exactly(item);
        measure_one(all[i], repeats.native, counts_now ? repeats.counted : 0);
    }

    qsort(all, members->len, sizeof *all, longest_first);
    GThreadPool *pool =
        g_thread_pool_new(count_in_pool, NULL, (int)g_get_num_processors(), FALSE, NULL);
    for (guint i = 0; i < members->len; i++)
        if (case_counts_exactly(all[i].item))
            g_thread_pool_push(pool, &all[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    supervise_sweep();
    return supervise_may_go_on(error) ? plans_finish(config, cases, g_steal_pointer(&results))
                                      : NULL;
}

char *local_ask(const Config *config, const char *build, const Case *item, const char *const *words,
                GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    Measuring measuring = {.config = config, .build = build, .item = item};
    return machine < 0 ? NULL : start_process(&measuring, words, error);
}

GPtrArray *local_next_batch(const GPtrArray *cases, guint *done)
{
    GPtrArray *batch = g_ptr_array_new();
    do
        g_ptr_array_add(batch, cases->pdata[(*done)++]);
    while (*done < cases->len && batch->len < BATCH_PER_CORE * g_get_num_processors() &&
           case_counts_exactly(batch->pdata[0]) && case_counts_exactly(cases->pdata[*done]));
    return batch;
}

static bool run_build(BuildAttempt *attempt, GError **error)
{
    g_auto(Lock) machine = builder_prepare(attempt, "", error) ? lock_machine(false, error) : -1;
    if (machine < 0 || !process_run(&attempt->process, &attempt->outcome, error))
        return false;
    supervise_sweep();
    return true;
}

static GPtrArray *find_cases(Executor *executor, const Job *job, GError **error)
{
    return building_find_cases((BuildingExecutor *)executor, job, NULL, NULL, error);
}

static GPtrArray *next_batch(Executor *executor G_GNUC_UNUSED, const GPtrArray *cases, guint *done)
{
    return local_next_batch(cases, done);
}

static GPtrArray *measure(Executor *executor, const char *hash, const GPtrArray *cases,
                          Repeats repeats, GError **error)
{
    const Builder *builder = &((BuildingExecutor *)executor)->builder;
    g_autofree char *site = site_path(builder->config);
    repeats.wants_inputs = true;
    if (!builder_install(builder, hash, error))
        return NULL;
    return building_settle(executor, local_measure(builder->config, site, cases, repeats, error));
}

static char *ask(Executor *executor, const char *hash, const Case *item, const char *const *words,
                 GError **error)
{
    const Builder *builder = &((BuildingExecutor *)executor)->builder;
    g_autofree char *site = site_path(builder->config);
    return builder_install(builder, hash, error)
               ? local_ask(builder->config, site, item, words, error)
               : NULL;
}

static void release(Executor *executor)
{
    building_close((BuildingExecutor *)executor);
    g_free(executor);
}

Executor *local_executor_new(const Config *config, const Repository *repository, gint64 job,
                             GError **error)
{
    BuildingExecutor *own = g_new(BuildingExecutor, 1);
    Builder builder = {.config = config,
                       .repository = repository,
                       .job = job,
                       .run = run_build,
                       .vacate = batches_recall_all};
    bool is_open = building_open(own, builder, error);
    g_autoptr(Executor) executor = &own->executor;
    executor->machine = toolchain_machine(config);
    executor->inputs = inputs_new(config, false);
    executor->find_cases = find_cases;
    executor->next_batch = next_batch;
    executor->measure = measure;
    executor->ask = ask;
    executor->free = release;
    return is_open ? g_steal_pointer(&executor) : NULL;
}

bool local_provide(const Config *config, const Repository *repository, const char *hash,
                   GError **error)
{
    g_autoptr(Executor) executor = local_executor_new(config, repository, 0, error);
    if (!executor)
        return false;
    g_autoptr(Build) build = executor->find_build(executor, hash);
    if (!build) {
        fprintf(stderr, "Building " SHORT_HASH "\n", hash);
        build = executor->build(executor, hash, error);
    }
    if (build && build->failure)
        return fail(error, ERROR_INFRASTRUCTURE, SHORT_HASH " does not build: %s", hash,
                    build->failure);
    return build && builder_install(&((BuildingExecutor *)executor)->builder, hash, error);
}
