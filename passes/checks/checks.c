#include "passes/checks/checks.h"

#include "passes/checks/equality/mismatches.h"
#include "passes/checks/rules/rules.h"
#include "passes/checks/trial.h"
#include "passes/compile/steps.h"
#include "probes/process/supervise.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

/* A first look and its confirmation are checked; later repeats only add figures. */
#define LAST_CHECKED_REPEAT 1

/* A runner of programs cannot execute a source file, so it gets one that no pass has touched. */
static bool compile_original(Trial *trial, const char *output, GError **error)
{
    const Bench *bench = trial->bench;
    const Pipeline *pipeline = bench->plan->pipeline;
    bool keeps_format = !pipeline->output || g_str_has_suffix(bench->model_path, pipeline->output);
    if (runner_takes_tensors(&trial->runner) ||
        (keeps_format && !runner_is_named(trial->runner.words, "native")))
        return true;
    g_auto(Aside) aside = bench_aside(bench);
    aside.setting = "PASSWATCH_STEPS=0";
    g_autofree char *plain = bench_file(bench, "plain");
    g_autoptr(Reading) reading = bench_run(
        &aside, &TIME_SOURCE, (const char *[]){pipeline->noop, NULL}, bench->model_path, plain);
    if (!reading)
        return fail(error,
                    aside.result->status == CASE_UNMEASURED ? ERROR_INFRASTRUCTURE : ERROR_INPUT,
                    "without passes, %s", aside.result->message);
    g_autofree char *before = files_digest(plain, NULL);
    g_autofree char *after = files_digest(output, NULL);
    if (g_strcmp0(before, after) == 0)
        return fail(error, ERROR_INPUT,
                    "the output is the same without `passes`, so there is nothing to hold it to");
    trial->order.file = trial->program = trial_make_runnable(trial, plain, "original", error);
    return trial->program;
}

static GPtrArray *judge(Trial *trial, const char *output, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *runnable = trial_make_runnable(trial, output, "compiled", &problem);
    if (runnable)
        return equality_judge(trial->original, runnable, error);
    if (problem && error_is(problem, ERROR_INPUT))
        return equality_condemn(problem->message);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

static bool is_right(const char *output, gpointer data)
{
    Trial *trial = data;
    g_autoptr(GPtrArray) judgments = judge(trial, output, NULL);
    /* An output that cannot be judged, as in the middle of a lowering, shows no fault. */
    return !judgments || trial->failed >= judgments->len ||
           ((const Judgment *)judgments->pdata[trial->failed])->agreement != DIFFERS;
}

static void add_unchecked(const Bench *bench, const char *name, const char *cause,
                          bool blames_machine)
{
    bool is_required = bench->plan->pipeline->equality.mode == EQUALITY_REQUIRED;
    g_autofree char *message =
        g_strconcat(is_required ? "required, but " : "", NOT_CHECKED, cause, NULL);
    case_result_add_check(bench->result, name, false, message)->blames_machine = blames_machine;
}

static char *blame(Trial *trial, const Judgment *judgment)
{
    if (!judgment->blames_compiler)
        return NULL;
    char *pass = steps_blame(trial->bench, is_right, trial);
    if (pass || judgment->disagreement || !trial->original->at_home)
        return pass;
    /* A disagreement with the reference must not hide a pass that makes things worse. */
    Trial at_home = *trial;
    at_home.original = trial->original->at_home;
    return steps_blame(trial->bench, is_right, &at_home);
}

static void add_first_difference(Trial *trial, const Judgment *judgment)
{
    const Plan *plan = trial->bench->plan;
    CaseResult *result = trial->bench->result;
    g_autofree char *detail =
        mismatches_save(plan->directory, plan->pipeline->name, plan->model, judgment);
    result->failed_pass = blame(trial, judgment);
    g_autofree char *message = equality_accuse(judgment, result->failed_pass, detail);
    case_result_add_check(result, judgment->name, false, message);
}

static bool check_equality(Bench *bench, const char *output, GError **error)
{
    g_auto(Trial) trial = {0};
    trial_open(&trial, bench);
    g_autoptr(GPtrArray) judgments = NULL;
    if (!compile_original(&trial, output, error) ||
        !(trial.original = original_run(&trial.order, error)) ||
        !(judgments = judge(&trial, output, error)))
        return false;
    bool has_differed = false;
    for (guint i = 0; i < judgments->len; i++) {
        const Judgment *judgment = judgments->pdata[i];
        trial.failed = i;
        if (judgment->agreement == UNCHECKED)
            add_unchecked(bench, judgment->name, judgment->message, judgment->blames_machine);
        else if (judgment->agreement == DIFFERS && !has_differed)
            add_first_difference(&trial, judgment);
        else
            case_result_add_check(bench->result, judgment->name, judgment->agreement == AGREES,
                                  judgment->message);
        has_differed |= judgment->agreement == DIFFERS;
    }
    return true;
}

static bool check_rules(Bench *bench, const char *output, GError **error)
{
    g_autoptr(Rules) rules = rules_read(bench->plan->rules, error);
    if (rules)
        rules_check(rules, output, bench->model_path, bench->result);
    return rules;
}

bool checks_run(Bench *bench)
{
    const Plan *plan = bench->plan;
    if (plan->native_repeats == 0 || plan->first_repeat > LAST_CHECKED_REPEAT)
        return true;
    const EqualitySettings *settings = &plan->pipeline->equality;
    g_autofree char *output = bench_file(bench, "output");
    g_autoptr(GError) error = NULL;
    /* A missing runtime is no commit's fault, and unless it is required it stops no measuring. */
    if (equality_is_on(settings) && !check_equality(bench, output, &error) &&
        (settings->mode != EQUALITY_REQUIRED || error_is(error, ERROR_INPUT))) {
        add_unchecked(bench, "equality", error->message, !error_is(error, ERROR_INPUT));
        g_clear_error(&error);
    }
    supervise_sweep();
    if (!error && plan->rules)
        check_rules(bench, output, &error);
    if (error)
        case_result_set_status(bench->result, CASE_UNMEASURED, error->message, NULL);
    return !error;
}

GStrv checks_run_command(const Bench *bench, const char *output, GError **error)
{
    g_auto(Trial) trial = {0};
    trial_open(&trial, bench);
    g_autofree char *runnable = runner_validate(trial.runner.words, error)
                                    ? trial_make_runnable(&trial, output, PROGRAM_FILE, error)
                                    : NULL;
    g_autoptr(GPtrArray) sets = runnable ? original_inputs(&trial.order, error) : NULL;
    g_autofree char *folder = g_build_filename(bench->scratch, "run-inputs", NULL);
    return sets ? runner_prepare(&trial.runner, runnable, sets->pdata[0], folder, error) : NULL;
}
