#include "passes/measure.h"

#include "passes/checks/checks.h"
#include "passes/checks/refusal.h"
#include "passes/compile/attribution/probe.h"
#include "passes/compile/attribution/reported.h"
#include "passes/compile/attribution/staged.h"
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
        return false;
    }
    if (!attribute(bench, source, reading))
        return false;
    FOR_EACH (const Count, count, reading->counts)
        case_result_add(bench->result, count->pass, count->metric, count->value);
    struct stat status;
    if (source == &TIME_SOURCE && stat(output, &status) == 0 && S_ISREG(status.st_mode))
        case_result_add(bench->result, TOTAL, OUTPUT_SIZE, (double)status.st_size);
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
