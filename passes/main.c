/* The measuring process. It has no database and no network, and stays small, because a compiler's
 * peak memory starts at that of the process that forks it.
 *
 *   passwatch-measure                a plan on standard input, a result document on standard output
 *   passwatch-measure trace          the same, but prints the case's steps
 *   passwatch-measure output         the same, but prints what the compiler wrote, if it is text
 *   passwatch-measure executed       the same, but prints the machine code that the compile runs
 *   passwatch-measure profile METRIC PASS   the same, but prints the pass's profile
 *   passwatch-measure course METRIC PASS    the same, with the compile's course
 *   passwatch-measure experiment KIND NAME  the same, but prints what the produced code costs then
 *   passwatch-measure figure METRIC PASS    the same, but prints the total's figure and the pass's
 *   passwatch-measure survey         the same, but prints the functions that may be passes
 *   passwatch-measure accepts        the same, but only fails unless a plain compile succeeds
 *   passwatch-measure preprocessed   the same, but prints a C source with its headers
 *   passwatch-measure entering PASS  the same, but prints the program as it enters the pass
 *   passwatch-measure check SOURCE   prints why a counter source does not work, or nothing
 *   passwatch-measure confine SANDBOX PROGRAM ARGUMENT...   runs a build in that sandbox */
#include "passes/checks/equality/mismatches.h"
#include "passes/compile/bench.h"
#include "passes/compile/confined.h"
#include "passes/compile/steps.h"
#include "passes/coverage/executed.h"
#include "passes/experiment.h"
#include "passes/figure.h"
#include "passes/measure.h"
#include "passes/output.h"
#include "passes/profile.h"
#include "passes/survey.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

static bool check(const CounterSource *source, GError **error)
{
    /* Root may count outside a sandbox where it may not inside. */
    g_autofree char *root = files_scratch_root(error);
    if (!root ||
        (!sandbox_problem() && !sandbox_enter(&(Sandbox){0}, (const char *[]){root, NULL}, error)))
        return false;
    g_autofree char *scratch = bench_make_scratch("check", error);
    if (!scratch)
        return false;
    g_setenv("TMPDIR", scratch, TRUE);
    g_autofree char *libexec = g_build_filename(scratch, HELPERS_LINK, NULL);
    g_autoptr(GError) problem = NULL;
    if (source->check && !source->check(libexec, scratch, &problem))
        fputs(problem->message, stdout);
    files_remove_tree(scratch);
    return true;
}

static bool print_steps(const Plan *plan, char **words G_GNUC_UNUSED, GError **error)
{
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, plan, error))
        return false;
    g_autoptr(GPtrArray) steps = steps_trace(&bench);
    if (!steps)
        return fail(error, ERROR_INFRASTRUCTURE, "%s", bench.result->message);
    g_autofree char *text = steps_format(steps);
    fputs(text, stdout);
    return true;
}

static bool print_executed(const Plan *plan, char **words G_GNUC_UNUSED, GError **error)
{
    g_auto(Bench) bench = {0};
    g_autoptr(json_t) executed =
        bench_open(&bench, plan, error) ? executed_find(&bench, error) : NULL;
    if (executed)
        json_dumpf(executed, stdout, JSON_COMPACT);
    return executed;
}

static bool print_profile(const Plan *plan, char **words, GError **error)
{
    g_autoptr(json_t) json =
        profile_case(plan, words[2], words[1], g_str_equal(words[0], "course"), error);
    if (json)
        json_dumpf(json, stdout, JSON_COMPACT);
    return json;
}

static bool print_output(const Plan *plan, char **words G_GNUC_UNUSED, GError **error)
{
    g_autofree char *text = output_of_case(plan, error);
    return text && fputs(text, stdout) >= 0;
}

static bool print_experiment(const Plan *plan, char **words, GError **error)
{
    double cost;
    return experiment_run(plan, words[1], words[2], &cost, error) && printf("%.0f", cost);
}

static bool print_figure(const Plan *plan, char **words, GError **error)
{
    g_autofree char *figure = figure_of_case(plan, words[2], words[1], error);
    if (figure)
        fputs(figure, stdout);
    return figure;
}

static bool print_survey(const Plan *plan, char **words G_GNUC_UNUSED, GError **error)
{
    g_autofree char *text = survey_case(plan, error);
    return text && fputs(text, stdout) >= 0;
}

static bool print_file(const char *path)
{
    g_autoptr(GBytes) bytes = path ? files_map(path, NULL) : NULL;
    if (bytes && g_bytes_get_size(bytes) > 0)
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), stdout);
    return bytes;
}

/* Nobody asks why it failed, which would take several more compiles. */
static bool try_compile(const Plan *plan, char **words, GError **error)
{
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, plan, error))
        return false;
    g_autofree char *output = bench_file(&bench, "output");
    Launch launch = bench_launch(&bench, output);
    bool preprocesses = g_str_equal(*words, "preprocessed");
    g_auto(GStrv) command = launch_command(&launch);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)command);
    if (preprocesses)
        g_strv_builder_add_many(all, "-E", "-P", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(all);
    g_autoptr(Reading) reading = bench_count(&bench, &TIME_SOURCE, argv, &launch, (Counting){0});
    return (reading && outcome_succeeded(&reading->outcome) &&
            (!preprocesses || print_file(output))) ||
           fail(error, ERROR_INPUT, "the compiler refuses the model");
}

static bool print_entering(const Plan *plan, char **words, GError **error)
{
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, plan, error))
        return false;
    g_autofree char *path = steps_run_up_to(&bench, words[1]);
    return print_file(path) ||
           fail(error, ERROR_INPUT, "the compiler cannot stop before %s", words[1]);
}

static void explain_denial(char **message)
{
    g_autofree char *bare = *message;
    *message = sandbox_explain(bare);
}

static bool print_result(const Plan *plan)
{
    CaseResult *result = measure_case(plan);
    if (plan->sandbox) {
        explain_denial(&result->message);
        FOR_EACH (Check, made, result->checks)
            explain_denial(&made->message);
    }
    g_autoptr(ResultDocument) document = result_document_new(NULL, NULL);
    g_ptr_array_add(document->cases, result);
    g_autoptr(json_t) answer = result_document_to_json(document);
    json_object_set_new(answer, "native_output", json_string(result->native_output));
    json_object_set_new(answer, "inputs", case_result_inputs_to_json(result));
    json_dumpf(answer, stdout, JSON_COMPACT);
    return true;
}

/* This process is confined too, since it opens what the compiler leaves, which may be a link.
 * What it keeps for later runs is out of its children's reach. */
static bool confine_case(const Plan *plan, const json_t *json, const char *scratch, GError **error)
{
    g_autofree char *root = g_path_get_dirname(scratch);
    g_autofree char *mismatches = g_build_filename(plan->directory, MISMATCHES_ROOT, NULL);
    const char *own[] = {root, mismatches, plan->run_memory, NULL};
    for (const char *const *folder = own; *folder; folder++)
        files_make_folder(*folder, NULL);
    g_autofree char *words = json_to_text(json);
    sandbox_make_folders(plan->sandbox);
    if (!g_str_equal(plan->directory, "/tmp"))
        confined_make_tmp(plan->sandbox, scratch, words);
    return sandbox_enter(plan->sandbox, own, error) &&
           sandbox_narrow_for_children(plan->sandbox, (const char *[]){scratch, NULL}, error);
}

static bool answer(const Plan *plan, char **words, GError **error)
{
    static const struct {
        const char *name;
        guint words;
        bool (*print)(const Plan *plan, char **words, GError **error);
    } VERBS[] = {{"trace", 1, print_steps},       {"output", 1, print_output},
                 {"executed", 1, print_executed}, {"profile", 3, print_profile},
                 {"course", 3, print_profile},    {"experiment", 3, print_experiment},
                 {"figure", 3, print_figure},     {"survey", 1, print_survey},
                 {"accepts", 1, try_compile},     {"preprocessed", 1, try_compile},
                 {"entering", 2, print_entering}};
    if (!*words)
        return print_result(plan);
    for (guint i = 0; i < G_N_ELEMENTS(VERBS); i++)
        if (g_str_equal(*words, VERBS[i].name) && g_strv_length(words) == VERBS[i].words)
            return VERBS[i].print(plan, words, error);
    return fail(error, ERROR_INPUT, "unknown verb %s, or wrong arguments", *words);
}

static bool follow_plan(char **words, GError **error)
{
    g_autoptr(json_t) json = json_loadf(stdin, 0, NULL);
    g_auto(Pipeline) pipeline = {0};
    g_auto(Sandbox) sandbox = {0};
    Plan plan;
    if (!plan_from_json(&plan, &pipeline, &sandbox, json, error))
        return false;
    g_autofree char *name = g_strjoin("\n", pipeline.name, plan.model, NULL);
    g_autofree char *scratch = files_new_scratch(name, error);
    if (!scratch)
        return false;
    g_autofree char *searches = g_canonicalize_filename("../searches", scratch);
    plan.searches = searches;
    g_setenv("TMPDIR", scratch, TRUE);
    bool is_done =
        (!plan.sandbox || confine_case(&plan, json, scratch, error)) && answer(&plan, words, error);
    files_remove_tree(scratch);
    return is_done;
}

static bool obey(int argc, char **argv, GError **error)
{
    supervise_start(true);
    const CounterSource *source = argc == 3 ? counter_source_find(argv[2]) : NULL;
    return (source ? check(source, error) : follow_plan(argv + 1, error)) &&
           supervise_may_go_on(error);
}

int main(int argc, char **argv)
{
    if (argc > 3 && g_str_equal(argv[1], "confine"))
        return confined_run(argv[2], argv + 3);
    g_autoptr(GError) error = NULL;
    if (obey(argc, argv, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
