#include "daemon/executors/executor.h"

#include "daemon/build/locks.h"
#include "daemon/build/plugin.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/families.h"
#include "passes/compile/steps.h"
#include "probes/process/process.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/metric.h"

enum {
    BATCH_PER_CORE = 5 /* enough to keep the cores busy, few enough to step aside soon */
};

typedef struct {
    const Case *item;
    CaseResult *result;
} Task;

static bool counts_side_by_side(const Case *item)
{
    return g_str_equal(item->counters, "exact");
}

/* Its path once the artifacts are at the order's `build`. */
static char *find_built_plugin(const Order *order, const Pipeline *pipeline, GError **error)
{
    g_autofree char *now = plugin_in_artifacts(pipeline, order->tree, error);
    return now ? g_strconcat(order->build, now + strlen(order->tree), NULL) : NULL;
}

char *executor_plan(const Order *order, const Case *item, bool native, bool counted, GError **error)
{
    const Pipeline *pipeline = &item->config->pipeline;
    g_autofree char *plugin = g_strdup(item->plugin);
    if (!plugin && plugin_follows_build(pipeline) &&
        !(plugin = find_built_plugin(order, pipeline, error)))
        return NULL;
    Plan plan = case_plan(order->config, item, order->build, order->first_repeat);
    plan.plugin = plugin;
    plan.native_repeats = native ? order->repeats : 0;
    plan.counted_repeats = counted ? order->repeats : 0;
    g_autoptr(json_t) request = plan_to_json(&plan);
    return json_to_text(request);
}

CaseResult *executor_start_result(const Case *item)
{
    CaseResult *result =
        case_result_new(item->pipeline, item->model, item->counters, item->definition);
    if (item->obstacle)
        case_result_set_status(result, CASE_UNMEASURED, item->obstacle, NULL);
    return result;
}

void executor_add_output(CaseResult *result, const char *output, GError **problem)
{
    g_autoptr(json_t) answer = output ? json_loads(output, 0, NULL) : NULL;
    g_autoptr(ResultDocument) document = output ? result_document_from_json(answer, problem) : NULL;
    if (document)
        case_result_merge(result, document->cases->pdata[0]);
    else
        case_result_set_status(result, CASE_UNMEASURED, (*problem)->message, NULL);
}

void executor_mask(const Config *config, const GPtrArray *results)
{
    FOR_EACH (CaseResult, result, results) {
        g_autofree char *raw = g_steal_pointer(&result->message);
        result->message = vault_mask(&config->vault, raw);
        FOR_EACH (Check, check, result->checks) {
            g_autofree char *unmasked = check->message;
            check->message = vault_mask(&config->vault, unmasked);
        }
    }
}

/* What the measuring process prints for a case. `verb` may be NULL. */
static char *ask(const Order *order, const Case *item, const char *verb, bool native, bool counted,
                 GError **error)
{
    g_autofree char *program = toolchain_helper("passwatch-measure");
    g_auto(GStrv) environment = vault_clean_environment(&order->config->vault);
    g_autofree char *input = executor_plan(order, item, native, counted, error);
    Process process = {.argv = (const char *[]){program, verb, NULL},
                       .environment = (const char *const *)environment,
                       .input = input};
    return input ? process_output(&process, error) : NULL;
}

static void measure(const Order *order, const Task *task, bool native, bool counted)
{
    if (task->result->status != CASE_OK)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *output = ask(order, task->item, NULL, native, counted, &error);
    executor_add_output(task->result, output, &error);
}

static void count_in_pool(gpointer task, gpointer order)
{
    measure(order, task, false, true);
}

static double native_seconds(const Task *task)
{
    const Series *time = case_result_find(task->result, TOTAL, CPU_TIME);
    return time ? series_mean(time) : 0;
}

/* So that no core is left with a long case at the end. */
static int longest_first(const void *left, const void *right)
{
    return (native_seconds(left) < native_seconds(right)) -
           (native_seconds(left) > native_seconds(right));
}

static GPtrArray *measure_each(const Config *config, const char *build, const GPtrArray *cases,
                               int first_repeat, int repeats, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    if (machine < 0)
        return NULL;
    Order order = {config, build, build, first_repeat, repeats};
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    g_autofree Task *tasks = g_new(Task, cases->len);
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        tasks[i] = (Task){item, executor_start_result(item)};
        g_ptr_array_add(results, tasks[i].result);
        measure(&order, &tasks[i], true, g_str_equal(item->counters, "papi"));
    }

    qsort(tasks, cases->len, sizeof *tasks, longest_first);
    GThreadPool *pool =
        g_thread_pool_new(count_in_pool, &order, (int)g_get_num_processors(), FALSE, NULL);
    for (guint i = 0; i < cases->len; i++)
        if (counts_side_by_side(tasks[i].item))
            g_thread_pool_push(pool, &tasks[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    supervise_sweep();
    executor_mask(config, results);
    return supervise_may_go_on(error) ? g_steal_pointer(&results) : NULL;
}

GPtrArray *executor_measure(const Config *config, const char *build, const GPtrArray *cases,
                            int first_repeat, int repeats, GError **error)
{
    g_autoptr(GPtrArray) members = families_unfold(cases);
    GPtrArray *results = measure_each(config, build, members, first_repeat, repeats, error);
    return results ? families_fold(cases, results) : NULL;
}

GPtrArray *executor_trace(const Config *config, const char *build, const Case *item, GError **error)
{
    g_auto(Lock) machine = lock_machine(true, error);
    Order order = {config, build, build, 0, 0};
    g_autofree char *text = machine < 0 ? NULL : ask(&order, item, "trace", false, false, error);
    return text ? steps_parse(text) : NULL;
}

GPtrArray *executor_next_batch(const GPtrArray *cases, guint *done)
{
    GPtrArray *batch = g_ptr_array_new();
    do
        g_ptr_array_add(batch, cases->pdata[(*done)++]);
    while (*done < cases->len && batch->len < BATCH_PER_CORE * g_get_num_processors() &&
           counts_side_by_side(batch->pdata[0]) && counts_side_by_side(cases->pdata[*done]));
    return batch;
}
