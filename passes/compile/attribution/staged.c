/* A stage also pays for starting, reading its input and writing its output. A run without passes
 * on the same file costs just that, so the mean of those on the stage's input and on its output is
 * taken off the stage. */
#include "passes/compile/attribution/staged.h"

#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/metric.h"

typedef struct {
    char *path;
    char *digest;
    Reading *idle; /* of the run without passes; NULL when the compiler refuses one */
} Intermediate;

static void intermediate_clear(Intermediate *file)
{
    g_free(file->path);
    g_free(file->digest);
    g_clear_pointer(&file->idle, reading_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Intermediate, intermediate_clear)

static Reading *run_stage(Bench *bench, const CounterSource *source, guint index, const char *input,
                          char **output)
{
    const char *pass = bench->plan->pipeline->passes[index];
    *output = bench_file(bench, index % 2 ? "stage-b" : "stage-a");
    Reading *reading = bench_run(bench, source, (const char *[]){pass, NULL}, input, *output);
    if (!reading && !bench->result->failed_pass)
        bench->result->failed_pass = g_strdup(pass);
    return reading;
}

static Reading *run_idle(const Bench *bench, const CounterSource *source, const char *input)
{
    g_auto(Aside) aside = bench_aside(bench);
    g_autofree char *output = bench_file(bench, "stage-0");
    return bench_run(&aside, source, (const char *[]){bench->plan->pipeline->noop, NULL}, input,
                     output);
}

static double total_of(const Reading *reading, const char *metric)
{
    const Count *total = reading ? reading_find(reading, TOTAL, metric) : NULL;
    return total ? total->value : 0;
}

/* Charges `pass` with `costs` less the mean of two idle runs. */
static void charge(Reading *whole, const char *pass, const Reading *costs, const Reading *before,
                   const Reading *after)
{
    FOR_EACH (const Count, count, costs->counts) {
        if (g_str_equal(count->metric, PEAK_MEMORY))
            continue;
        double idle = (total_of(before, count->metric) + total_of(after, count->metric)) / 2;
        if (metric_find(count->metric)->unit == UNIT_COUNT)
            idle = (double)(gint64)idle;
        reading_add_to(whole, pass, count->metric, MAX(count->value - idle, 0));
    }
}

bool staged_attribute(Bench *bench, const CounterSource *source, Reading *whole)
{
    g_auto(Intermediate) input = {g_strdup(bench->model_path), NULL,
                                  run_idle(bench, source, bench->model_path)};
    if (input.idle)
        charge(whole, START_UP, input.idle, NULL, NULL);
    else
        bench_remark(bench, "each pass includes start-up, since the compiler does not run "
                            "without a pass; name one that does nothing as `noop`");

    GStrv passes = bench->plan->pipeline->passes;
    for (guint i = 0; passes[i]; i++) {
        g_auto(Intermediate) output = {0};
        g_autoptr(Reading) stage = run_stage(bench, source, i, input.path, &output.path);
        if (!stage)
            return false;
        output.digest = files_digest(output.path, NULL);
        if (input.idle && g_strcmp0(input.digest, output.digest) != 0)
            output.idle = run_idle(bench, source, output.path);
        /* An unchanged file costs the same again, and the last output may not be an input. */
        charge(whole, passes[i], stage, input.idle, output.idle ? output.idle : input.idle);
        if (!output.idle)
            output.idle = g_steal_pointer(&input.idle);
        Intermediate spent = input;
        input = output;
        output = spent;
    }
    return true;
}

void staged_locate_failure(Bench *bench)
{
    g_auto(Aside) aside = bench_aside(bench);
    g_autofree char *input = g_strdup(bench->model_path);
    for (guint i = 0; bench->plan->pipeline->passes[i] && aside.result->status == CASE_OK; i++) {
        g_autofree char *previous = g_steal_pointer(&input);
        g_autoptr(Reading) stage G_GNUC_UNUSED =
            run_stage(&aside, &TIME_SOURCE, i, previous, &input);
    }
    if (aside.result->status == bench->result->status)
        bench->result->failed_pass = g_steal_pointer(&aside.result->failed_pass);
}
