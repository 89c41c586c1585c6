#include "passes/compile/bench.h"

#include "passes/compile/confined.h"
#include "passes/compile/hook_rules.h"
#include "passes/tensors/stored.h"
#include "probes/hooks/hooks.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#include <unistd.h>

/* A trace prints the program after every pass. */
#define TRACE_SLOWDOWN 50
/* Before a failure is blamed on the plugin or the hooks. */
#define BLAMING_TRIALS 5

char *bench_make_scratch(const char *name, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    g_autofree char *scratch = program ? files_new_scratch(name, error) : NULL;
    if (!scratch)
        return NULL;
    g_autofree char *libexec = g_path_get_dirname(program);
    g_autofree char *link = g_build_filename(scratch, HELPERS_LINK, NULL);
    if (symlink(libexec, link) != 0 && !files_fail(error, "create", link))
        return NULL;
    return g_steal_pointer(&scratch);
}

/* A memo does not know of separate debug files, so it holds only for the job that made it. */
static void share_searches(const Bench *bench)
{
    g_autoptr(json_t) terms =
        json_pack("[io]", getppid(), hook_rules_to_json(bench->plan->pipeline->functions));
    g_autofree char *text = json_to_text(terms);
    hooks_share(bench->hooks, bench->plan->searches, text);
}

bool bench_open(Bench *bench, const Plan *plan, GError **error)
{
    g_autofree char *name = g_strjoin("\n", plan->pipeline->name, plan->model, NULL);
    *bench = (Bench){.plan = plan, .scratch = bench_make_scratch(name, error)};
    bench->result =
        case_result_new(plan->pipeline->name, plan->model, plan->counters, plan->definition);
    bench->doubt = g_string_new(NULL);
    bench->left_behind = g_ptr_array_new_with_free_func(g_free);
    if (!bench->scratch)
        return false;
    bench->libexec = g_build_filename(bench->scratch, HELPERS_LINK, NULL);
    if (plan->pipeline->functions)
        bench->hooks = hooks_new(plan->pipeline->functions,
                                 g_str_equal(plan->counters, EXACT_SOURCE.name), plan->plugin);
    if (bench->hooks && plan->searches)
        share_searches(bench);
    g_autofree char *model = g_canonicalize_filename(plan->model, plan->directory);
    bench->model_path = stored_find_model(model, error);
    return bench->model_path;
}

void bench_close(Bench *bench)
{
    if (bench->scratch)
        files_remove_tree(bench->scratch);
    if (bench->doubt)
        g_string_free(bench->doubt, TRUE);
    g_clear_pointer(&bench->left_behind, g_ptr_array_unref);
    case_result_free(bench->result);
    g_free(bench->scratch);
    g_free(bench->libexec);
    g_free(bench->model_path);
    g_clear_pointer(&bench->hooks, hooks_free);
}

Aside bench_aside(const Bench *bench)
{
    Aside aside = *bench;
    aside.rehearsals = 0;
    aside.result = case_result_new("", "", "", "");
    return aside;
}

void aside_clear(Aside *aside)
{
    case_result_free(aside->result);
}

Bench bench_unhooked(const Bench *bench)
{
    Bench bare = *bench;
    bare.hooks = NULL;
    return bare;
}

char *bench_file(const Bench *bench, const char *stem)
{
    const char *own = bench->plan->pipeline->output;
    return g_strconcat(bench->scratch, "/", stem, own ? own : files_extension(bench->model_path),
                       NULL);
}

Launch bench_launch(const Bench *bench, const char *output)
{
    return (Launch){bench->plan, (const char *const *)bench->plan->pipeline->passes,
                    bench->model_path, output, bench->scratch};
}

bool row_is_pass(const char *row)
{
    return row && *row && *row != '(';
}

bool reading_has_passes(const Reading *reading)
{
    FOR_EACH (const Count, count, reading->counts)
        if (row_is_pass(count->pass))
            return true;
    return false;
}

/* The compiler's own failure, or the disk's. */
static void record_failure(Bench *bench, const Reading *reading)
{
    static const CaseStatus STATUSES[] = {[PROCESS_EXITED] = CASE_FAILED,
                                          [PROCESS_SIGNALLED] = CASE_CRASHED,
                                          [PROCESS_TIMED_OUT] = CASE_TIMED_OUT,
                                          [PROCESS_FLOODED] = CASE_FLOODED};
    g_autofree char *description = outcome_describe(&reading->outcome);
    bool is_full = files_disk_is_full(bench->scratch, description);
    g_autofree char *message =
        g_strconcat(is_full ? "the disk is full: " : "", "the compiler ", description, NULL);
    case_result_set_status(bench->result,
                           is_full ? CASE_UNMEASURED : STATUSES[reading->outcome.end], message,
                           reading->running_pass);
}

void bench_remark(Bench *bench, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *earlier = bench->result->message;
    if (earlier && strstr(earlier, line))
        return;
    bench->result->message = earlier ? g_strjoin("\n", earlier, line, NULL) : g_strdup(line);
    g_free(earlier);
}

void bench_doubt_counter(Bench *bench, const char *cause)
{
    g_string_assign(bench->doubt, cause);
    case_result_set_status(bench->result, CASE_UNMEASURED, cause, NULL);
}

/* What an earlier run kept for later would make this one cheaper. */
static GStrv with_empty_folders(GStrv environment, const Bench *bench)
{
    g_autofree char *folder = g_build_filename(bench->scratch, "tmp", NULL);
    files_remove_tree(folder);
    files_make_folder(folder, NULL);
    if (g_strcmp0(g_environ_getenv(environment, "TMPDIR"), bench->scratch) == 0)
        environment = g_environ_setenv(environment, "TMPDIR", folder, TRUE);
    return g_environ_setenv(environment, "XDG_CACHE_HOME", folder, FALSE);
}

Reading *bench_count(Bench *bench, const CounterSource *source, GStrv argv, const Launch *launch,
                     Counting wishes)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    g_auto(GStrv) environment = with_empty_folders(launch_environment(launch), bench);
    if (bench->setting) {
        g_auto(GStrv) parts = g_strsplit(bench->setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    /* Only a next stage reads a counted run's output, so a driver may otherwise leave it out. */
    if (source != &TIME_SOURCE && !pipeline_attributes_by(pipeline, "staged"))
        environment = g_environ_setenv(environment, "PASSWATCH_COUNTED", "1", FALSE);
    const char *folder = wishes.process.directory ? wishes.process.directory : bench->plan->folder;
    Counting counting = {
        .process = {.argv = (const char *const *)argv,
                    .environment = (const char *const *)environment,
                    .directory = folder ? folder : bench->plan->directory,
                    .output_path = wishes.process.output_path,
                    .tail_bytes = wishes.process.tail_bytes,
                    .observer = wishes.process.observer,
                    .timeout = pipeline->timeout * (bench->setting ? TRACE_SLOWDOWN : 1),
                    .output_limit = (guint64)pipeline->max_output},
        .libexec = bench->libexec,
        .scratch = bench->scratch,
        .repeat = bench->repeat,
        .has_probe = wishes.has_probe,
        .hooks = wishes.hooks,
        .rehearsals = bench->rehearsals,
        .wants_passes = wishes.wants_passes,
        .adds_events = wishes.adds_events,
        .events = (const char *const *)pipeline->events,
        .translations = bench->plan->translations,
        .profile = bench->profile,
        .profile_pass = bench->profile_pass,
    };
    confined_empty_tmp();
    g_autoptr(Reading) reading = reading_new();
    g_autoptr(GError) error = NULL;
    bool ran = source->count(&counting, reading, &error);
    supervise_sweep();
    if (ran)
        return g_steal_pointer(&reading);
    if (error->domain == COUNTER_REFUSAL)
        bench_doubt_counter(bench, error->message);
    else
        case_result_set_status(bench->result, CASE_UNMEASURED, error->message, NULL);
    return NULL;
}

static bool has_rows(const Bench *bench, const CounterSource *source)
{
    return g_str_equal(source->name, bench->plan->counters) ||
           (source == &TIME_SOURCE && bench->has_native_rows);
}

static Reading *compile(Bench *bench, const CounterSource *source, const Launch *launch)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    g_auto(GStrv) argv = launch_command(launch);
    g_autofree char *report = g_build_filename(bench->scratch, REPORT_FILE, NULL);
    bool has_probe = pipeline_has_probe(pipeline);
    files_remove_tree(launch->output);
    files_remove_tree(report);
    Counting wishes = {.process.output_path =
                           pipeline_mentions(pipeline, "{output}") ? NULL : launch->output,
                       .process.observer = bench->observer,
                       .has_probe = has_probe,
                       .hooks = bench->hooks,
                       .adds_events = bench->plan->adds_events,
                       .wants_passes = has_probe && has_rows(bench, source)};
    return bench_count(bench, source, argv, launch, wishes);
}

/* A crash that comes and goes is the compiler's, so the two have to differ every time. */
static bool works_only_on(const Bench *bare, const Bench *bench, const CounterSource *source,
                          Launch launch)
{
    for (int i = 0; i < 2 * BLAMING_TRIALS; i++) {
        bool is_bare = i % 2 == 0;
        g_auto(Aside) aside = bench_aside(is_bare ? bare : bench);
        launch.plan = aside.plan;
        g_autoptr(Reading) reading = compile(&aside, source, &launch);
        if (!reading || outcome_succeeded(&reading->outcome) != is_bare)
            return false;
    }
    return true;
}

/* A plugin that does not fit its compiler fails before the first pass. */
static bool fails_only_with_plugin(const Bench *bench, Launch launch, const Reading *failed)
{
    Plan plan = *bench->plan;
    plan.plugin = NULL;
    Bench bare = *bench;
    bare.plan = &plan;
    return bench->plan->plugin && !row_is_pass(failed->running_pass) &&
           works_only_on(&bare, bench, &TIME_SOURCE, launch);
}

static bool fails_only_with_hooks(const Bench *bench, const CounterSource *source, Launch launch)
{
    Bench bare = bench_unhooked(bench);
    return bench->hooks && works_only_on(&bare, bench, source, launch);
}

/* Only the counted run's hooks can tell for sure in which pass a native run failed. */
static void find_running_pass(const Bench *bench, const Launch *launch, Reading *failed)
{
    g_auto(Aside) aside = bench_aside(bench);
    g_autoptr(GString) doubt = aside.doubt = g_string_new(NULL);
    /* The translator also sees inlined passes, but would wait far longer for a timeout. */
    bool is_watched = g_str_equal(bench->plan->counters, EXACT_SOURCE.name) &&
                      failed->outcome.end != PROCESS_TIMED_OUT;
    g_autoptr(Reading) hooked = compile(&aside, is_watched ? &EXACT_SOURCE : &TIME_SOURCE, launch);
    if (!hooked || hooked->outcome.end != failed->outcome.end ||
        hooked->outcome.code != failed->outcome.code)
        return;
    g_free(failed->running_pass);
    failed->running_pass = g_steal_pointer(&hooked->running_pass);
}

static void record_trouble(Bench *bench, const char *condition, const Reading *reading)
{
    g_autofree char *description = outcome_describe(&reading->outcome);
    g_autofree char *message = g_strdup_printf("only %s, the compiler %s", condition, description);
    case_result_set_status(bench->result, CASE_UNMEASURED, message, NULL);
}

Reading *bench_run(Bench *bench, const CounterSource *source, const char *const *passes,
                   const char *input, const char *output)
{
    Launch launch = {bench->plan, passes, input, output, bench->scratch};
    Bench bare = bench_unhooked(bench);
    bool is_counted = g_str_equal(source->name, bench->plan->counters);
    Bench *used = has_rows(bench, source) ? bench : &bare;
    g_autoptr(Reading) reading = compile(used, source, &launch);
    guint checkpoints = reading ? reading->checkpoints->len : 0;
    if (checkpoints > 0 &&
        (checkpoints <= used->rehearsals || !outcome_succeeded(&reading->outcome))) {
        bench->rehearsals = 0;
        return NULL;
    }
    if (!reading || outcome_succeeded(&reading->outcome))
        return g_steal_pointer(&reading);
    bool ended = reading->outcome.end != PROCESS_TIMED_OUT;
    if (ended && fails_only_with_hooks(used, source, launch)) {
        if (!is_counted)
            return bench_run(&bare, source, passes, input, output);
        record_trouble(bench, "with hooks on its `functions`", reading);
        return NULL;
    }
    if (source == &TIME_SOURCE) {
        if (bench->hooks && !is_counted)
            find_running_pass(bench, &launch, reading);
        if (ended && fails_only_with_plugin(used, launch, reading))
            record_trouble(bench, "with the probe plugin", reading);
        else
            record_failure(bench, reading);
        return NULL;
    }
    /* Only a failure that also shows without the counter is the compiler's. */
    g_autoptr(Reading) native = bench_run(bench, &TIME_SOURCE, passes, input, output);
    g_autofree char *condition = g_strdup_printf("under the %s counter", source->name);
    if (native) {
        record_trouble(bench, condition, reading);
        g_string_assign(bench->doubt, bench->result->message);
    }
    return NULL;
}

Reading *bench_run_whole(Bench *bench, const CounterSource *source, const char *output)
{
    return bench_run(bench, source, (const char *const *)bench->plan->pipeline->passes,
                     bench->model_path, output);
}

char *bench_link(const Bench *bench, const char *output, const char *name, GError **error)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    Launch launch = bench_launch(bench, output);
    g_auto(GStrv) argv = launch_words(&launch, pipeline->link);
    g_auto(GStrv) environment = launch_environment(&launch);
    Process linker = {.argv = (const char *const *)argv,
                      .environment = (const char *const *)environment,
                      .directory = bench->plan->directory,
                      .timeout = pipeline->timeout,
                      .output_limit = (guint64)pipeline->max_output};
    g_auto(Outcome) outcome = {0};
    if (!process_run(&linker, &outcome, error))
        return NULL;
    g_autofree char *linked = g_build_filename(bench->scratch, PROGRAM_FILE, NULL);
    g_autofree char *program = g_build_filename(bench->scratch, name, NULL);
    if (outcome_succeeded(&outcome) && rename(linked, program) == 0)
        return g_steal_pointer(&program);
    g_autofree char *description = outcome_describe(&outcome);
    bool is_full = files_disk_is_full(bench->scratch, description);
    g_set_error(error, PASSWATCH_ERROR, is_full ? ERROR_INFRASTRUCTURE : ERROR_INPUT,
                "the linker %s", description);
    return NULL;
}
