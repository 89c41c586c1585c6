#include "daemon/executors/slurm/spread.h"

#include "daemon/build/site.h"
#include "daemon/build/toolchain.h"
#include "daemon/cases/families.h"
#include "daemon/executors/executor.h"
#include "passes/compile/steps.h"
#include "reports/judge/compare.h"
#include "schema/each.h"

/* The tasks for one revision's artifacts. */
typedef struct {
    const Builder *builder;
    const char *hash;
    char *site;
    char *tree;
    char *program;
    GArray *tasks;
} Wave;

static void clear_task(gpointer data)
{
    Task *task = data;
    g_free((char *)task->process.input);
    task_clear(task);
}

static Wave wave_new(const Builder *builder, const char *hash)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    g_array_set_clear_func(tasks, clear_task);
    return (Wave){builder,
                  hash,
                  site_path(builder->config),
                  builder_locate(builder, hash),
                  toolchain_helper("passwatch-measure"),
                  tasks};
}

static void wave_clear(Wave *wave)
{
    g_free(wave->site);
    g_free(wave->tree);
    g_free(wave->program);
    g_array_unref(wave->tasks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wave, wave_clear)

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
    return cluster_run(wave->builder->cluster, (Task *)wave->tasks->data, wave->tasks->len,
                       &(SiteNeed){subject, witness, install, wave}, error);
}

/* Only exact counts are safe from other jobs on the node. */
static Placement placement_of(const Case *item)
{
    Criteria criteria = {.thresholds = item->config->thresholds};
    return g_str_equal(item->counters, "exact") && criteria_is_steady(&criteria, item->counters)
               ? PLACE_SHARED
               : PLACE_ALONE;
}

static GPtrArray *measure_each(const Builder *builder, const char *hash, const GPtrArray *cases,
                               int first_repeat, int repeats, GError **error)
{
    g_auto(Wave) wave = wave_new(builder, hash);
    Order order = {builder->config, wave.site, wave.tree, first_repeat, repeats};
    const char *argv[] = {wave.program, NULL};
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    FOR_EACH (const Case, item, cases) {
        CaseResult *result = executor_start_result(item);
        g_ptr_array_add(results, result);
        if (result->status != CASE_OK)
            continue;
        g_autoptr(GError) problem = NULL;
        char *plan =
            executor_plan(&order, item, true, !g_str_equal(item->counters, "time"), &problem);
        Task task = {.process = {.argv = argv, .input = plan}, .placement = placement_of(item)};
        if (plan)
            g_array_append_val(wave.tasks, task);
        else
            executor_add_output(result, NULL, &problem);
    }
    if (!wave_run(&wave, error))
        return NULL;
    guint next = 0;
    FOR_EACH (CaseResult, result, results) {
        if (result->status != CASE_OK)
            continue;
        g_autoptr(GError) problem = NULL;
        g_autofree char *output = task_output(&g_array_index(wave.tasks, Task, next++), &problem);
        executor_add_output(result, output, &problem);
    }
    executor_mask(builder->config, results);
    return g_steal_pointer(&results);
}

GPtrArray *spread_measure(const Builder *builder, const char *hash, const GPtrArray *cases,
                          int first_repeat, int repeats, GError **error)
{
    g_autoptr(GPtrArray) members = families_unfold(cases);
    GPtrArray *results = measure_each(builder, hash, members, first_repeat, repeats, error);
    return results ? families_fold(cases, results) : NULL;
}

GPtrArray *spread_trace(const Builder *builder, const char *hash, const Case *item, GError **error)
{
    g_auto(Wave) wave = wave_new(builder, hash);
    Order order = {builder->config, wave.site, wave.tree, 0, 0};
    Task task = {.process = {.argv = (const char *[]){wave.program, "trace", NULL},
                             .input = executor_plan(&order, item, false, false, error)}};
    g_array_append_val(wave.tasks, task);
    g_autofree char *text = task.process.input && wave_run(&wave, error)
                                ? task_output((Task *)wave.tasks->data, error)
                                : NULL;
    return text ? steps_parse(text) : NULL;
}

GPtrArray *spread_next_wave(const Config *config, const GPtrArray *cases, guint *done)
{
    GPtrArray *wave = g_ptr_array_new();
    while (*done < cases->len && wave->len < (guint)(config->slurm.jobs * config->slurm.batch))
        g_ptr_array_add(wave, cases->pdata[(*done)++]);
    return wave;
}
