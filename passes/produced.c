#include "passes/produced.h"

#include "passes/checks/checks.h"
#include "passes/checks/runners/runner.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/checks.h"
#include "schema/metric.h"

#include <glob.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    Bench *bench;
    Launch launch;
    GStrv argv;
    json_t *figures; /* by metric, of the latest repeat */
} Program;

static void program_clear(Program *program)
{
    g_strfreev(program->argv);
    json_decref(program->figures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

/* Yields whether measuring may go on. */
static bool record_failure(const Bench *bench, bool is_of_output, const char *message)
{
    if (is_of_output)
        case_result_add_check(bench->result, RUN_CHECK, false, message);
    else
        case_result_set_status(bench->result, CASE_UNMEASURED, message, NULL);
    return is_of_output;
}

static void record_failed_run(const Program *program, const CounterSource *source,
                              const Outcome *outcome)
{
    const Bench *bench = program->bench;
    bool is_native = source == &TIME_SOURCE;
    g_autofree char *description = outcome_describe(outcome);
    g_autofree char *message = g_strconcat(is_native ? "" : "only under the counter, ",
                                           "the produced program ", description, NULL);
    const Pipeline *pipeline = bench->plan->pipeline;
    bool lacks_runtime =
        words_mention(pipeline->run, BY_RUNNER) &&
        runner_lacks_runtime((const char *const *)pipeline->equality.runner, outcome);
    record_failure(bench,
                   is_native && !lacks_runtime && !files_disk_is_full(bench->scratch, description),
                   message);
}

static bool is_in_run(const Reading *reading, const char *row)
{
    while (row && !g_str_equal(row, RUN_ROW))
        row = g_hash_table_lookup(reading->parents, row);
    return row;
}

/* The marked part, with the passes that it runs; without a mark, the whole. A peak is the whole's.
 */
static double cost_of_run(const Reading *reading, const Count *total)
{
    if (!reading_find(reading, RUN_ROW, total->metric) || g_str_equal(total->metric, PEAK_MEMORY))
        return total->value;
    double cost = 0;
    FOR_EACH (const Count, count, reading->counts)
        if (g_str_equal(count->metric, total->metric) && is_in_run(reading, count->pass))
            cost += count->value;
    return cost;
}

Counting produced_wishes(const Bench *bench)
{
    return (Counting){
        .process.directory = bench->plan->directory, .has_probe = true, .wants_passes = true};
}

/* False when it failed, which is then in the result. */
static bool count_run(Program *program, const CounterSource *source)
{
    g_autoptr(Reading) reading = bench_count(program->bench, source, program->argv,
                                             &program->launch, produced_wishes(program->bench));
    if (!reading)
        return false;
    if (!outcome_succeeded(&reading->outcome)) {
        record_failed_run(program, source, &reading->outcome);
        return false;
    }
    FOR_EACH (const Count, total, reading->counts) {
        if (*total->pass)
            continue;
        g_autofree char *metric = g_strconcat(RUN_PREFIX, total->metric, NULL);
        json_object_set_new(program->figures, metric, json_real(cost_of_run(reading, total)));
    }
    return true;
}

static void add_files(GString *facts, const char *folder, const char *pattern)
{
    g_autofree char *path = g_canonicalize_filename(pattern, folder);
    glob_t found = {0};
    glob(path, GLOB_NOCHECK, NULL, &found);
    struct stat status;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (stat(found.gl_pathv[i], &status) == 0)
            g_string_append_printf(facts, " %jd %jd.%ld", (intmax_t)status.st_size,
                                   (intmax_t)status.st_mtime, status.st_mtim.tv_nsec);
    globfree(&found);
}

static bool file_mentions(const char *path, const char *text)
{
    g_autoptr(GBytes) file = files_map(path, NULL);
    gsize size = 0;
    const void *bytes = file ? g_bytes_get_data(file, &size) : NULL;
    return bytes && memmem(bytes, size, text, strlen(text));
}

/* Stands for the code and all that runs it. NULL when the runner comes from the revision, or the
 * code may load a part of that, as through an rpath. */
static char *identify(const Program *program, const char *code)
{
    const Plan *plan = program->bench->plan;
    g_auto(GStrv) environment = launch_environment(&program->launch);
    g_autofree char *digest = files_digest(code, NULL);
    if (!digest || !plan->build || words_mention(program->argv, plan->build) ||
        words_mention(environment, plan->build) || file_mentions(code, plan->build))
        return NULL;
    g_autoptr(GString) facts = g_string_new(NULL);
    g_string_printf(facts, "%s %s %s %s %s", digest, plan->definition, plan->counters,
                    plan->toolchain, g_get_host_name());
    for (char **word = program->argv; *word; word++) {
        if (g_str_has_prefix(*word, program->bench->scratch))
            continue;
        g_autofree char *installed = word == program->argv ? g_find_program_in_path(*word) : NULL;
        g_autofree char *path =
            g_canonicalize_filename(installed ? installed : *word, plan->directory);
        add_files(facts, "/", path);
        add_files(facts, path, "../../lib/python*/*-packages");
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
}

static void add_figures(const Program *program)
{
    const char *metric;
    json_t *value;
    json_object_foreach (program->figures, metric, value)
        case_result_add(program->bench->result, TOTAL, metric, json_number_value(value));
}

/* Each case remembers the figures of its latest look, by the identity of what was run. */
static void run_repeats(Program *program, const char *identity)
{
    Bench *bench = program->bench;
    const Plan *plan = bench->plan;
    g_autofree char *name = g_path_get_basename(bench->scratch);
    g_autofree char *memory = identity ? g_build_filename(plan->run_memory, name, NULL) : NULL;
    g_autoptr(json_t) remembered = memory ? json_load_file(memory, 0, NULL) : NULL;
    bool is_known =
        remembered && plan->reuses_run &&
        json_object_update(program->figures, json_object_get(remembered, identity)) == 0;
    const CounterSource *source = counter_source_find(plan->counters);
    for (int i = 0; i < plan->native_repeats; i++) {
        bench->repeat = plan->first_repeat + i;
        if (!is_known && !(count_run(program, &TIME_SOURCE) &&
                           (source == &TIME_SOURCE || count_run(program, source))))
            return;
        add_figures(program);
    }
    g_autoptr(json_t) entry = memory ? json_pack("{sO}", identity, program->figures) : NULL;
    if (entry && !is_known && plan->first_repeat == 0 && files_make_folder(plan->run_memory, NULL))
        json_dump_file(entry, memory, 0);
}

/* Sets the program's command, and gives the file that holds its code. */
static char *prepare(Program *program, const char *output, GError **error)
{
    const Bench *bench = program->bench;
    GStrv run = bench->plan->pipeline->run;
    program->argv = words_mention(run, BY_RUNNER) ? checks_run_command(bench, output, error)
                                                  : launch_words(&program->launch, run);
    if (!program->argv)
        return NULL;
    return words_mention(run, "{program}") ? bench_link(bench, output, PROGRAM_FILE, error)
                                           : g_strdup(output);
}

GStrv produced_command(Bench *bench, const char *output, GError **error)
{
    g_auto(Program) program = {.bench = bench, .launch = bench_launch(bench, output)};
    g_autofree char *code = prepare(&program, output, error);
    return code ? g_steal_pointer(&program.argv) : NULL;
}

bool produced_measure(Bench *bench)
{
    const Plan *plan = bench->plan;
    const Pipeline *pipeline = plan->pipeline;
    if (!*pipeline->run || plan->native_repeats == 0)
        return true;
    g_autofree char *output = bench_file(bench, "output");
    g_auto(Program) program = {
        .bench = bench, .launch = bench_launch(bench, output), .figures = json_object()};
    g_autoptr(GError) error = NULL;
    g_autofree char *code = prepare(&program, output, &error);
    if (error)
        return record_failure(bench, error_is(error, ERROR_INPUT), error->message);
    g_autofree char *identity = code && plan->run_memory ? identify(&program, code) : NULL;
    run_repeats(&program, identity);
    return bench->result->status == CASE_OK;
}
