#include "passes/experiment.h"

#include "passes/compile/steps.h"
#include "passes/produced.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/metric.h"

#include <sys/stat.h>

/* The output may be a program. */
static bool move_file(const char *from, const char *to, GError **error)
{
    g_autoptr(GBytes) bytes = files_read(from, error);
    bool is_moved = bytes && files_replace(to, bytes, error) &&
                    (chmod(to, S_IRWXU) == 0 || files_fail(error, "write", to));
    files_remove_tree(from);
    return is_moved;
}

static bool fail_as_result(const Bench *bench, GError **error)
{
    g_autofree char *failure = case_result_failure(bench->result);
    return fail(error, ERROR_INFRASTRUCTURE, "%s", failure ? failure : "it was not counted");
}

static bool keep_output(Bench *bench, const char *output, const char *kept, GError **error)
{
    g_autoptr(Reading) reading = bench_run_whole(bench, &TIME_SOURCE, output);
    return reading ? move_file(output, kept, error) : fail_as_result(bench, error);
}

bool experiment_run(const Plan *plan, const char *kind, const char *name, double *cost,
                    GError **error)
{
    Plan once = *plan;
    once.native_repeats = 1;
    once.run_memory = NULL;
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, &once, error))
        return false;
    g_autofree char *output = bench_file(&bench, "output");
    g_autofree char *kept =
        plan->run_memory ? g_build_filename(plan->run_memory, name, NULL) : NULL;
    *cost = 0;
    if (g_str_equal(kind, EXPERIMENT_WITHOUT)) {
        if (!steps_run_without(&bench, name, output))
            return fail_as_result(&bench, error);
    } else if (!kept) {
        return fail(error, ERROR_INFRASTRUCTURE, "there is no folder to keep an output in");
    } else if (g_str_equal(kind, EXPERIMENT_KEEP)) {
        return files_make_folder(plan->run_memory, error) &&
               keep_output(&bench, output, kept, error);
    } else if (!move_file(kept, output, error)) {
        return false;
    }
    const Series *run = produced_measure(&bench)
                            ? case_result_find(bench.result, TOTAL, RUN_PREFIX INSTRUCTIONS)
                            : NULL;
    *cost = run ? series_mean(run) : 0;
    return run || fail_as_result(&bench, error);
}
