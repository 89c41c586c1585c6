#include "daemon/executors/local.h"

#include "daemon/build/home.h"
#include "daemon/build/locks.h"
#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/families.h"
#include "daemon/executors/building.h"
#include "daemon/executors/crew.h"
#include "daemon/executors/plans.h"
#include "daemon/executors/slurm/batch.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/metric.h"

/* One case on its way through the measuring process. */
typedef struct {
    const Config *config;
    const char *build;
    const Case *item;
    Repeats repeats;
    CaseResult *result;
    gint64 size; /* of its model */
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

static double measure_one(gpointer data)
{
    const Measuring *measuring = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = start_process(measuring, NULL, &error);
    plans_add_output(measuring->result, output, &error);
    const Series *peak = case_result_find(measuring->result, TOTAL, PEAK_MEMORY);
    return peak ? series_mean(peak) : 0;
}

/* So that no core is left with a long case at the end. */
static int largest_first(gconstpointer left, gconstpointer right)
{
    gint64 a = (*(Measuring *const *)left)->size;
    gint64 b = (*(Measuring *const *)right)->size;
    return (a < b) - (a > b);
}

GPtrArray *local_measure(const Config *config, const char *build, const GPtrArray *cases,
                         Repeats repeats, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    if (machine < 0)
        return NULL;
    g_autoptr(GPtrArray) members = families_unfold(cases);
    /* They last for this call, so that no revision runs code that another has left. */
    g_autofree char *translations =
        members->len * repeats.counted > 1 ? files_new_scratch("translations", NULL) : NULL;
    repeats.translations = translations;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    g_autoptr(GPtrArray) together = g_ptr_array_new();
    g_autofree Measuring *all = g_new(Measuring, members->len);
    for (guint i = 0; i < members->len; i++) {
        const Case *item = members->pdata[i];
        all[i] = (Measuring){config,
                             build,
                             item,
                             repeats,
                             plans_start_result(item),
                             models_size(config, item->model)};
        g_ptr_array_add(results, all[i].result);
        if (item->obstacle || repeats.native + (case_is_counted(item) ? repeats.counted : 0) == 0)
            continue;
        if (case_minds_load(item) || (repeats.is_timed && repeats.native > 0))
            measure_one(&all[i]);
        else
            g_ptr_array_add(together, &all[i]);
    }
    g_ptr_array_sort(together, largest_first);
    crew_run(config, together, measure_one);
    supervise_sweep();
    if (translations)
        files_remove_tree(translations);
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

typedef struct {
    Measuring measuring;
    const char *const *words;
    TakeAnswer *take;
    gpointer data;
    GError *problem;
} Question;

static double ask_one(gpointer data)
{
    Question *question = data;
    g_autofree char *output =
        start_process(&question->measuring, question->words, &question->problem);
    if (!output || !question->take(output, question->data, &question->problem))
        g_prefix_error(&question->problem, "%s: ", question->measuring.item->model);
    return 0;
}

bool local_ask_all(const Config *config, const char *build, const GPtrArray *cases,
                   const char *const *words, TakeAnswer *take, gpointer data, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    if (machine < 0)
        return false;
    g_autoptr(GPtrArray) questions = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Case, item, cases) {
        Question question = {{config, build, .item = item}, words, take, data, NULL};
        g_ptr_array_add(questions, g_memdup2(&question, sizeof question));
    }
    crew_run(config, questions, ask_one);
    supervise_sweep();
    bool is_whole = true;
    FOR_EACH (Question, question, questions) {
        if (question->problem)
            g_propagate_error(is_whole ? error : NULL, question->problem);
        is_whole &= !question->problem;
    }
    return is_whole;
}

GPtrArray *local_next_batch(const Config *config, const GPtrArray *cases, guint *done)
{
    GPtrArray *batch = g_ptr_array_new();
    guint size = crew_batch_size(config);
    do
        g_ptr_array_add(batch, cases->pdata[(*done)++]);
    while (*done < cases->len && batch->len < size && !case_minds_load(batch->pdata[0]) &&
           !case_minds_load(cases->pdata[*done]));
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

static GPtrArray *next_batch(Executor *executor, const GPtrArray *cases, guint *done)
{
    return local_next_batch(builder_of(executor)->config, cases, done);
}

static GPtrArray *measure(Executor *executor, const char *hash, const GPtrArray *cases,
                          Repeats repeats, GError **error)
{
    const Builder *builder = builder_of(executor);
    g_autofree char *site = site_path(builder->config);
    repeats.wants_inputs = true;
    if (!builder_install(builder, hash, error))
        return NULL;
    return building_settle(executor, local_measure(builder->config, site, cases, repeats, error));
}

static char *ask(Executor *executor, const char *hash, const Case *item, const char *const *words,
                 GError **error)
{
    const Builder *builder = builder_of(executor);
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
    home_guard_against(repository, hash);
    g_autoptr(Executor) executor = local_executor_new(config, repository, 0, error);
    return executor && building_require(executor, hash, error) &&
           builder_install(builder_of(executor), hash, error);
}
