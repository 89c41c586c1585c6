#include "passes/measure.h"

#include "passes/checks/checks.h"
#include "passes/checks/refusal.h"
#include "passes/compile/attribution/probe.h"
#include "passes/compile/attribution/reported.h"
#include "passes/compile/attribution/staged.h"
#include "passes/compile/steps.h"
#include "passes/produced.h"
#include "schema/each.h"
#include "schema/metric.h"

#include <sys/stat.h>

static bool attribute(Bench *bench, const CounterSource *source, Reading *whole)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    if (pipeline_attributes_by(pipeline, "reported"))
        return source != &TIME_SOURCE || reported_attribute(bench, whole);
    if (!g_str_equal(source->name, bench->plan->counters))
        return true;
    if (pipeline_attributes_by(pipeline, "staged"))
        return staged_attribute(bench, source, whole);
    return !pipeline_attributes_by(pipeline, "probe") || probe_attribute(bench, whole);
}

/* Of a file, or of the files in a folder. What is missing has the size 0. */
static double size_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return (double)status.st_size;
    double size = 0;
    g_autoptr(GDir) folder =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        size += size_of(entry);
    }
    return size;
}

static bool measure_repeat(Bench *bench, const CounterSource *source)
{
    const Plan *plan = bench->plan;
    g_autofree char *output = bench_file(bench, "output");
    g_autoptr(Reading) reading = bench_run(
        bench, source, (const char *const *)plan->pipeline->passes, bench->model_path, output);
    if (!reading) {
        if (pipeline_attributes_by(plan->pipeline, "staged") &&
            bench->result->status != CASE_UNMEASURED)
            staged_locate_failure(bench);
        steps_locate_failure(bench);
        return false;
    }
    if (!attribute(bench, source, reading))
        return false;
    FOR_EACH (const Count, count, reading->counts)
        case_result_add(bench->result, count->pass, count->metric, count->value);
    if (source == &TIME_SOURCE)
        case_result_add(bench->result, TOTAL, OUTPUT_SIZE, size_of(output));
    return true;
}

static bool measure_repeats(Bench *bench, const CounterSource *source, int repeats)
{
    for (int i = 0; i < repeats; i++) {
        bench->repeat = bench->plan->first_repeat + i;
        if (!measure_repeat(bench, source))
            return false;
    }
    return true;
}

CaseResult *measure_case(const Plan *plan)
{
    CaseResult *result =
        case_result_new(plan->pipeline->name, plan->model, plan->counters, plan->definition);
    g_auto(Bench) bench = {0};
    g_autoptr(GError) error = NULL;
    if (!bench_open(&bench, plan, result, &error))
        case_result_set_status(result, CASE_UNMEASURED, error->message, NULL);
    else if (plan->refusal)
        refusal_measure(&bench);
    else if (measure_repeats(&bench, &TIME_SOURCE, plan->native_repeats) &&
             produced_measure(&bench) && checks_run(&bench))
        measure_repeats(&bench, counter_source_find(plan->counters), plan->counted_repeats);
    return result;
}
