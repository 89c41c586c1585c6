#include "passes/profile.h"

#include "passes/output.h"
#include "passes/produced.h"
#include "passes/profiles/collect.h"
#include "passes/profiles/course.h"
#include "passes/profiles/recording.h"
#include "passes/profiles/sampled.h"
#include "probes/python/profile_format.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/metric.h"

#include <unistd.h>

/* A clock's samples are added up over several runs. */
#define SAMPLED_SECONDS 1
#define MOST_SAMPLED_RUNS 20

/* What to run: some passes of the compiler on an input, or else a command. */
typedef struct {
    const char *const *passes;
    const char *input;
    GStrv command;
} Subject;

/* Where a profile goes: a folder of recordings, or a file of samples. */
typedef struct {
    const char *path;
    const char *metric;
    guint runs; /* that were sampled */
} Target;

char *profile_python_names(const Bench *bench)
{
    return g_build_filename(bench->scratch, "python-names", NULL);
}

static GStrv with_python_stubs(const Bench *bench)
{
    GStrv settings = g_strdupv(bench->plan->pipeline->env);
    g_autofree char *names = profile_python_names(bench);
    if (!files_write(names, "", 0, NULL) || truncate(names, sizeof(PythonProfile)) != 0)
        return settings;
    g_autofree char *build = bench->plan->build ? realpath(bench->plan->build, NULL) : NULL;
    settings = g_environ_setenv(settings, PYTHON_BUILD_VARIABLE, build ? build : "/", TRUE);
    return g_environ_setenv(settings, PYTHON_NAMES_VARIABLE, names, TRUE);
}

/* NULL when it failed, which the bench's result then says. */
static Reading *run(Bench *bench, const CounterSource *source, const Subject *subject)
{
    g_autofree char *output = bench_file(bench, "output");
    if (!subject->command)
        return bench_run(bench, source, subject->passes, subject->input, output);
    Launch launch = bench_launch(bench, output);
    g_autoptr(Reading) reading =
        bench_count(bench, source, subject->command, &launch, produced_wishes(bench));
    if (!reading || outcome_succeeded(&reading->outcome))
        return g_steal_pointer(&reading);
    g_autofree char *description = outcome_describe(&reading->outcome);
    g_autofree char *message = g_strconcat("the produced program ", description, NULL);
    case_result_set_status(bench->result, CASE_FAILED, message, NULL);
    return NULL;
}

static Reading *sample(Bench *bench, const Subject *subject, Target *target)
{
    g_autoptr(GError) error = NULL;
    if (!sampled_prepare(target->path, bench->profile_pass, target->metric, &error)) {
        case_result_set_status(bench->result, CASE_UNMEASURED, error->message, NULL);
        return NULL;
    }
    bench->has_native_rows = true;
    double seconds = 0;
    for (target->runs = 1;; target->runs++) {
        g_autoptr(Reading) reading = run(bench, &TIME_SOURCE, subject);
        if (!reading || !sampled_is_timed(target->metric) || target->runs == MOST_SAMPLED_RUNS ||
            (seconds += reading->outcome.wall_time) >= SAMPLED_SECONDS)
            return g_steal_pointer(&reading);
    }
}

static Reading *record(Bench bench, const Subject *subject, const char *pass, Target *target)
{
    bench.profile = target->path;
    bench.profile_pass = pass;
    if (metric_is_sampled(target->metric))
        return sample(&bench, subject, target);
    g_auto(GStrv) settings = with_python_stubs(&bench);
    Pipeline pipeline = *bench.plan->pipeline;
    Plan plan = *bench.plan;
    pipeline.env = settings;
    plan.pipeline = &pipeline;
    bench.plan = &plan;
    files_remove_tree(target->path);
    files_make_folder(target->path, NULL);
    return run(&bench, &EXACT_SOURCE, subject);
}

GPtrArray *profile_record_whole(Bench *bench, GError **error)
{
    g_autofree char *folder = g_build_filename(bench->scratch, "profile", NULL);
    Subject whole = {(const char *const *)bench->plan->pipeline->passes,
                     .input = bench->model_path};
    g_autoptr(Reading) reading =
        record(*bench, &whole, TOTAL, &(Target){folder, .metric = INSTRUCTIONS});
    if (!reading)
        g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, bench->result->message);
    return reading ? recordings_read(folder, error) : NULL;
}

static bool is_remainder(const char *pass)
{
    return !*pass || g_str_equal(pass, OUTSIDE_PASSES) || g_str_equal(pass, OTHER_THREADS);
}

/* A pass that the compiler does not mark runs alone, on what the passes before it leave. Where it
 * cannot, the whole compile stands for it. */
static Reading *record_unmarked(Bench *bench, const char *pass, Target *target)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    const char *const *passes = (const char *const *)pipeline->passes;
    g_autofree char *input = g_strdup(bench->model_path);
    if (pipeline_attributes_by(pipeline, "reported") || !g_strv_contains(passes, pass))
        return record(*bench, &(Subject){passes, .input = input}, TOTAL, target);
    for (guint i = 0; !g_str_equal(passes[i], pass); i++) {
        g_autofree char *previous = g_steal_pointer(&input);
        input = bench_file(bench, i % 2 ? "stage-b" : "stage-a");
        g_autoptr(Reading) stage =
            bench_run(bench, &TIME_SOURCE, (const char *[]){passes[i], NULL}, previous, input);
        if (!stage)
            return NULL;
    }
    return record(*bench, &(Subject){(const char *[]){pass, NULL}, .input = input}, TOTAL, target);
}

static Reading *record_compile(Bench *bench, const char *pass, Target *target)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    Subject whole = {(const char *const *)pipeline->passes, .input = bench->model_path};
    if (is_remainder(pass))
        return record(*bench, &whole, TOTAL, target);
    if (!pipeline_attributes_by(pipeline, "staged") &&
        !pipeline_attributes_by(pipeline, "reported")) {
        g_autoptr(Reading) reading = record(*bench, &whole, pass, target);
        if (!reading || reading_has_passes(reading))
            return g_steal_pointer(&reading);
    }
    return record_unmarked(bench, pass, target);
}

static Reading *record_produced(Bench *bench, Target *target, GError **error)
{
    g_autofree char *output = bench_file(bench, "output");
    g_autoptr(Reading) compiled = bench_run_whole(bench, &TIME_SOURCE, output);
    g_auto(GStrv) command = compiled ? produced_command(bench, output, error) : NULL;
    Subject program = {.command = command};
    const char *metric = metric_base(target->metric);
    const char *marked = g_str_equal(metric, PEAK_MEMORY) ? TOTAL : RUN_ROW;
    g_autoptr(Reading) reading = command ? record(*bench, &program, marked, target) : NULL;
    if (!reading || reading_find(reading, marked, metric))
        return g_steal_pointer(&reading);
    return record(*bench, &program, TOTAL, target);
}

static Profile *take(Bench *bench, const char *pass, const char *metric, GError **error)
{
    const Plan *plan = bench->plan;
    g_autofree char *folder = g_build_filename(bench->scratch, "profile", NULL);
    Target target = {folder, .metric = metric};
    g_autoptr(Reading) reading = g_str_has_prefix(metric, RUN_PREFIX)
                                     ? record_produced(bench, &target, error)
                                     : record_compile(bench, pass, &target);
    if (!reading && !*error)
        g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, bench->result->message);
    if (!reading)
        return NULL;
    g_autofree char *build = plan->build ? realpath(plan->build, NULL) : NULL;
    g_autofree char *scratch = realpath(bench->scratch, NULL);
    g_autofree char *names = profile_python_names(bench);
    Surroundings surroundings = {build, scratch, names};
    if (metric_is_sampled(metric))
        return sampled_collect(folder, metric, target.runs, &surroundings, error);
    g_autoptr(GPtrArray) recordings = recordings_read(folder, error);
    return recordings ? profile_collect(recordings, &surroundings) : NULL;
}

/* What a run gives beside its profile. Each is a little more likely to disturb the compiler. */
typedef enum {
    NOTHING_MORE,
    COURSE,
    COURSE_BY_SIZER,
} Extras;

static json_t *answer(const Plan *plan, const char *pass, const char *metric, Extras extras,
                      GError **error)
{
    Pipeline pipeline = *plan->pipeline;
    Plan counted = *plan;
    counted.counters = EXACT_SOURCE.name;
    counted.pipeline = &pipeline;
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, &counted, error))
        return NULL;
    g_auto(GStrv) settings =
        extras ? course_prepare(&bench, g_strdupv(pipeline.env), extras == COURSE_BY_SIZER) : NULL;
    pipeline.env = settings ? settings : pipeline.env;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Profile) profile = take(&bench, pass, metric, &problem);
    if (!profile) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    g_autoptr(Course) course = extras ? course_read(&bench) : NULL;
    g_autofree char *output = extras ? output_as_text(&bench) : NULL;
    return json_pack("{so so so}", "profile", profile_to_json(profile), "course",
                     course ? course_to_json(course) : json_null(), "output", json_text(output));
}

json_t *profile_case(const Plan *plan, const char *pass, const char *metric, bool with_course,
                     GError **error)
{
    Extras extras = !with_course || g_str_has_prefix(metric, RUN_PREFIX) ? NOTHING_MORE
                    : plan->pipeline->sizer && !g_str_equal(plan->pipeline->sizer, SIZER_OF_STEPS)
                        ? COURSE_BY_SIZER
                        : COURSE;
    json_t *json = extras == COURSE_BY_SIZER ? answer(plan, pass, metric, extras, NULL) : NULL;
    return json ? json : answer(plan, pass, metric, MIN(extras, COURSE), error);
}
