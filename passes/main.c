/* The measuring process. It has no database and no network, and stays small, because a compiler's
 * peak memory starts at that of the process that forks it.
 *
 *   passwatch-measure                a plan on standard input, a result document on standard output
 *   passwatch-measure trace          the same, but prints the case's steps
 *   passwatch-measure check SOURCE   prints why a counter source does not work, or nothing */
#include "passes/compile/bench.h"
#include "passes/compile/steps.h"
#include "passes/measure.h"
#include "probes/process/supervise.h"
#include "schema/error.h"
#include "schema/files.h"

static bool check(const CounterSource *source, GError **error)
{
    g_autofree char *scratch = bench_make_scratch("check", error);
    if (!scratch)
        return false;
    g_autofree char *libexec = g_build_filename(scratch, HELPERS_LINK, NULL);
    g_autoptr(GError) problem = NULL;
    if (source->check && !source->check(libexec, scratch, &problem))
        fputs(problem->message, stdout);
    files_remove_tree(scratch);
    return true;
}

static bool print_steps(const Plan *plan, GError **error)
{
    g_autoptr(CaseResult) result = case_result_new("", "", "", "");
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, plan, result, error))
        return false;
    g_autoptr(GPtrArray) steps = steps_trace(&bench);
    if (!steps)
        return fail(error, ERROR_INFRASTRUCTURE, "%s", result->message);
    g_autofree char *text = steps_format(steps);
    fputs(text, stdout);
    return true;
}

static bool follow_plan(bool traces, GError **error)
{
    g_autoptr(json_t) json = json_loadf(stdin, 0, NULL);
    g_auto(Pipeline) pipeline = {0};
    Plan plan;
    if (!plan_from_json(&plan, &pipeline, json, error))
        return false;
    if (traces)
        return print_steps(&plan, error);
    g_autoptr(ResultDocument) document = result_document_new(NULL, NULL);
    g_ptr_array_add(document->cases, measure_case(&plan));
    g_autoptr(json_t) answer = result_document_to_json(document);
    json_dumpf(answer, stdout, JSON_COMPACT);
    return true;
}

int main(int argc, char **argv)
{
    supervise_start(true);
    const CounterSource *source = argc == 3 ? counter_source_find(argv[2]) : NULL;
    g_autoptr(GError) error = NULL;
    if ((source ? check(source, &error) : follow_plan(argc == 2, &error)) &&
        supervise_may_go_on(&error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
