#include "passes/measure.h"

#include "passes/checks/checks.h"
#include "passes/checks/refusal.h"
#include "passes/compile/attribution/probe.h"
#include "passes/compile/attribution/reported.h"
#include "passes/compile/attribution/staged.h"
#include "passes/compile/idle.h"
#include "passes/compile/seen.h"
#include "passes/compile/steps.h"
#include "passes/produced.h"
#include "probes/symbols/symbols.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/counters.h"
#include "schema/metric.h"

#include <sys/stat.h>

/* Pairs of runs, before a different output is blamed on the counter or the hooks. */
#define CONFIRMING_RUNS 4
/* Of the work after start-up. A first rehearsal that is dearer by this may have warmed the others.
 */
#define WARMING 0.004
/* What is laid out at start-up is the same for all of these, so more get a start of their own. */
#define REPEATS_OF_ONE_START 8
/* Of digests: enough for those that a bisection goes back and forth between. */
#define KNOWN_OUTPUTS_BYTES 1024

static bool attribute(Bench *bench, const CounterSource *source, Reading *whole)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    if (pipeline_attributes_by(pipeline, "reported"))
        return source != &TIME_SOURCE || reported_attribute(bench, whole);
    if (!g_str_equal(source->name, bench->plan->counters)) {
        probe_attribute_beside(whole);
        return true;
    }
    if (pipeline_attributes_by(pipeline, "staged"))
        return staged_attribute(bench, source, whole);
    return !pipeline_has_probe(pipeline) || probe_attribute(bench, whole);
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

static GHashTable *entries_of(const char *path)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_hash_table_add(entries, g_build_filename(path, name, NULL));
    return entries;
}

static Reading *compile(Bench *bench, const CounterSource *source, const char *output)
{
    /* What a compiler keeps beside its output may be a cache too. */
    FOR_EACH (const char, path, bench->left_behind)
        files_remove_tree(path);
    g_autoptr(GHashTable) before = entries_of(bench->scratch);
    Reading *reading = bench_run_whole(bench, source, output);
    g_autoptr(GHashTable) after = entries_of(bench->scratch);
    g_ptr_array_set_size(bench->left_behind, 0);
    GHashTableIter paths;
    g_hash_table_iter_init(&paths, after);
    for (gpointer path; g_hash_table_iter_next(&paths, &path, NULL);)
        if (!g_hash_table_contains(before, path))
            g_ptr_array_add(bench->left_behind, g_strdup(path));
    return reading;
}

/* A watch changes no exact count, but it takes time. So it is put on a native run only where no
 * exact one follows, and a run that it has slowed is made again. */
static Reading *compile_for_inputs(Bench *bench, const CounterSource *source, const char *output)
{
    const Plan *plan = bench->plan;
    bool is_exact = counters_are_exact(source->name);
    bool is_counted_exactly = counters_are_exact(plan->counters) && plan->counted_repeats > 0;
    if (!plan->wants_inputs || seen_has_started(bench) ||
        !(is_exact || (source == &TIME_SOURCE && !is_counted_exactly)))
        return compile(bench, source, output);
    seen_start(bench);
    g_autoptr(Reading) reading = compile(bench, source, output);
    bool is_slowed = reading && !is_exact && seen_has_slowed(bench, reading->outcome.wall_time);
    seen_finish(bench);
    return is_slowed ? compile(bench, source, output) : g_steal_pointer(&reading);
}

static bool is_native_output(const Bench *bench, const char *output)
{
    g_autofree char *digest = files_digest(output, NULL);
    return g_strcmp0(digest, bench->result->native_output) == 0;
}

/* Of a run without a counter and without hooks. */
static void note_native_output(const Bench *bench, const char *output)
{
    CaseResult *result = bench->result;
    if ((int)bench->repeat == bench->plan->first_repeat) {
        g_free(result->native_output);
        result->native_output = files_digest(output, NULL);
    } else if (result->native_output && !is_native_output(bench, output)) {
        g_clear_pointer(&result->native_output, g_free);
    }
}

static bool writes_native_output(const Bench *bench, const CounterSource *source,
                                 const char *output)
{
    g_auto(Aside) aside = bench_aside(bench);
    g_autoptr(Reading) reading = compile(&aside, source, output);
    return reading && is_native_output(bench, output);
}

/* After a run that wrote another output than the native one. An output that depends on addresses
 * is the same in many runs, so the two kinds of run have to differ in each of several layouts. */
static bool output_varies(Bench *bench, const CounterSource *source, const char *output)
{
    Bench bare = bench_unhooked(bench);
    Bench disturbed = *bench;
    for (int i = 0; i < CONFIRMING_RUNS; i++) {
        disturbed.repeat = ++bare.repeat;
        if (!writes_native_output(&bare, &TIME_SOURCE, output) ||
            writes_native_output(&disturbed, source, output)) {
            g_clear_pointer(&bench->result->native_output, g_free);
            return true;
        }
    }
    if (bench->hooks && (source == &TIME_SOURCE || writes_native_output(&bare, source, output))) {
        case_result_set_status(
            bench->result, CASE_UNMEASURED,
            "only with hooks on its `functions`, the compiler writes a different output", NULL);
        return false;
    }
    g_autofree char *cause = g_strdup_printf(
        "only under the %s counter, the compiler writes a different output", source->name);
    bench_doubt_counter(bench, cause);
    return false;
}

static bool is_disturbed(const Bench *bench, const CounterSource *source)
{
    return source != &TIME_SOURCE || bench->hooks;
}

/* Hooks must not change the output, so a run without them has to have written the same. Each case
 * remembers the last outputs of such runs, which mostly saves making another. */
static bool find_native_output(Bench *bench, const char *output)
{
    const char *folder = bench->plan->run_memory;
    CaseResult *result = bench->result;
    g_autofree char *hooked = files_digest(output, NULL);
    g_autofree char *name = g_path_get_basename(bench->scratch);
    g_autofree char *memory = folder ? g_strconcat(folder, "/", name, ".output", NULL) : NULL;
    g_autofree char *known = NULL;
    if (memory && hooked && g_file_get_contents(memory, &known, NULL, NULL) &&
        strstr(known, hooked)) {
        result->native_output = g_steal_pointer(&hooked);
        return true;
    }
    Bench bare = bench_unhooked(bench);
    g_auto(Aside) aside = bench_aside(&bare);
    g_autoptr(Reading) reading = compile(&aside, &TIME_SOURCE, output);
    if (!reading) /* and it has left no output for the checks */
        return (reading = compile(bench, &TIME_SOURCE, output));
    note_native_output(bench, output);
    if (g_strcmp0(hooked, result->native_output) != 0)
        return output_varies(bench, &TIME_SOURCE, output);
    g_autofree char *latest = g_strjoin("\n", hooked, known, NULL);
    if (memory && hooked && files_make_folder(folder, NULL))
        files_write(memory, latest, MIN(strlen(latest), KNOWN_OUTPUTS_BYTES), NULL);
    return true;
}

/* A compiler that is told that it is counted may leave its output out. */
static bool wrote_as_natively(Bench *bench, const CounterSource *source, const char *output)
{
    if (source == &TIME_SOURCE && bench->repeat == 0 && !bench->result->native_output)
        return find_native_output(bench, output);
    return !bench->result->native_output || size_of(output) == 0 ||
           is_native_output(bench, output) || output_varies(bench, source, output);
}

static double instructions_of(const Reading *reading)
{
    const Count *total = reading_find(reading, TOTAL, INSTRUCTIONS);
    return total ? total->value : 0;
}

/* A rehearsal may leave a file that makes the next one cheaper, or that changes the output. */
static bool were_all_cold(const Bench *bench, const Reading *whole, const GPtrArray *parts,
                          const char *output)
{
    double start_up = instructions_of(whole->checkpoints->pdata[0]);
    double dearest_later = 0;
    for (guint i = 1; i < parts->len; i++)
        dearest_later = MAX(dearest_later, instructions_of(parts->pdata[i]));
    if (instructions_of(parts->pdata[0]) - start_up > (1 + WARMING) * (dearest_later - start_up))
        return false;
    return !bench->result->native_output || is_native_output(bench, output);
}

/* Gives how many repeats that made: more than one with rehearsals, and 0 if it failed. */
static guint measure_repeat(Bench *bench, const CounterSource *source)
{
    const Plan *plan = bench->plan;
    g_autofree char *output = bench_file(bench, "output");
    guint rehearsals = bench->rehearsals;
    g_autoptr(Reading) reading = compile_for_inputs(bench, source, output);
    if (bench->rehearsals != rehearsals)
        return measure_repeat(bench, source);
    if (!reading) {
        if (pipeline_attributes_by(plan->pipeline, "staged") &&
            bench->result->status != CASE_UNMEASURED)
            staged_locate_failure(bench);
        steps_locate_failure(bench);
        return 0;
    }
    g_autoptr(GPtrArray) parts = reading_split(reading);
    bool is_warm = parts->len > 1 && !were_all_cold(bench, reading, parts, output);
    bench->rehearsals = 0;
    if (is_warm)
        return measure_repeat(bench, source);
    if (source == &TIME_SOURCE)
        case_result_add(bench->result, TOTAL, OUTPUT_SIZE, size_of(output));
    if (size_of(output) == 0 && idle_is_found(bench, source, reading))
        return 0;
    if (!is_disturbed(bench, source))
        note_native_output(bench, output);
    if (is_disturbed(bench, source) && !wrote_as_natively(bench, source, output))
        return 0;
    FOR_EACH (const char, event, reading->silent)
        if (g_strv_contains((const char *const *)plan->pipeline->events, event))
            bench_remark(bench, "%s stayed at zero, and is left out; this PMU may lack it", event);
    FOR_EACH (Reading, part, parts) {
        if (!attribute(bench, source, part))
            return 0;
        FOR_EACH (const Count, count, part->counts)
            case_result_add(bench->result, count->pass, count->metric, count->value);
    }
    return parts->len;
}

static bool measure_repeats(Bench *bench, const CounterSource *source, int repeats)
{
    bench->has_native_rows = true;
    for (int i = 0, made = 0; i < repeats; i += made) {
        bench->rehearsals = made == 1 ? 0 : MIN(repeats - i, REPEATS_OF_ONE_START) - 1;
        bench->repeat = bench->plan->first_repeat + i;
        if (!(made = (int)measure_repeat(bench, source)))
            return false;
    }
    bench->has_native_rows = false;
    return true;
}

static void remark_on_collector(Bench *bench)
{
    g_autofree char *program = launch_find_program(bench->plan);
    g_autoptr(Symbols) symbols = program ? symbols_open(program, NULL) : NULL;
    if (symbols && symbols_is_go(symbols) && !g_environ_getenv(bench->plan->pipeline->env, "GOGC"))
        bench_remark(bench,
                     "Go's collector makes counts vary by some percent; for steady ones, add "
                     "env: {GOGC: \"off\"}");
}

/* `doubt` says why the counter was not to be trusted, if it was not. */
static CaseResult *measure_with(Plan plan, const CounterSource *source, char **doubt)
{
    plan.counters = source->name;
    plan.adds_events &= source == &EXACT_SOURCE;
    g_auto(Bench) bench = {0};
    g_autoptr(GError) error = NULL;
    bool is_open = bench_open(&bench, &plan, &error);
    CaseResult *result = bench.result;
    if (!is_open)
        case_result_set_status(result, CASE_UNMEASURED, error->message, NULL);
    else if (plan.refusal)
        refusal_measure(&bench);
    else if (measure_repeats(&bench, &TIME_SOURCE, plan.native_repeats) &&
             produced_measure(&bench) && checks_run(&bench))
        measure_repeats(&bench, source, plan.counted_repeats);
    if (plan.wants_inputs && !seen_has_started(&bench) && result->status != CASE_UNMEASURED)
        seen_run_aside(&bench);
    if (result->status == CASE_OK && plan.counted_repeats > 0)
        remark_on_collector(&bench);
    if (bench.doubt->len > 0) {
        *doubt = g_strdup(bench.doubt->str);
        case_result_set_status(result, CASE_UNMEASURED, *doubt, NULL);
    }
    return g_steal_pointer(&bench.result);
}

CaseResult *measure_case(const Plan *plan)
{
    const CounterSource *source = counter_source_find(plan->counters);
    const CounterSource *fallback = counter_source_find(counters_fallback(plan->adds_events));
    if (source == &EXACT_SOURCE && exact_obstacle())
        source = fallback;
    g_autofree char *doubt = NULL;
    g_autoptr(CaseResult) first = measure_with(*plan, source, &doubt);
    if (!doubt || source != &EXACT_SOURCE)
        return g_steal_pointer(&first);

    g_autofree char *second_doubt = NULL;
    CaseResult *result = measure_with(*plan, fallback, &second_doubt);
    if (result->status == CASE_UNMEASURED) {
        g_autofree char *causes = g_strconcat(doubt, "\n", result->message, NULL);
        case_result_set_status(first, CASE_UNMEASURED, causes, NULL);
        case_result_free(result);
        return g_steal_pointer(&first);
    }
    if (!result->message)
        result->message =
            g_strdup_printf("counted with %s, because %s", counters_title(fallback->name), doubt);
    return result;
}
