/* One case on the bench: starts its compiler under a counter and records how that ended. */
#pragma once

#include "passes/compile/launch.h"
#include "probes/counters/counter.h"
#include "schema/result.h"

typedef struct {
    const Plan *plan;
    CaseResult *result;
    char *scratch; /* its path depends on the case alone, so it is the same at every revision */
    char *libexec;
    char *model_path;
    struct Hooks *hooks;    /* for the pipeline's `functions`, or NULL */
    GPtrArray *left_behind; /* the paths that the last whole compile made in the scratch folder */
    bool has_native_rows;   /* a native run reads its passes too, whichever source counts */
    guint repeat;
    guint rehearsals;    /* see Counting. A run in which they went wrong sets it to 0, and fails */
    GString *doubt;      /* why the counter cannot be trusted with this compiler; empty if it can */
    const char *setting; /* one more NAME=value for the compiler's environment, or NULL */
    const char *profile; /* in the scratch folder, as in Counting; or NULL */
    const char *profile_pass;      /* see Counting */
    struct Observer *observer;     /* on the next compile, or NULL; see seen.h */
    struct timespec watched_since; /* zero until a compile has been */
} Bench;

/* Makes an empty scratch folder for `name`, with HELPERS_LINK in it linked to the probes. */
char *bench_make_scratch(const char *name, GError **error);

/* It has a result even if this fails. */
bool bench_open(Bench *bench, const Plan *plan, GError **error);
void bench_close(Bench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_close)

/* The same bench with a result of its own, for runs whose failure is not the case's. */
typedef Bench Aside;
Aside bench_aside(const Bench *bench);
void aside_clear(Aside *aside);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Aside, aside_clear)

/* The same bench and result, without hooks. */
Bench bench_unhooked(const Bench *bench);

/* All of the pipeline's passes, from the model to `output`. */
Launch bench_launch(const Bench *bench, const char *output);
/* A scratch file with the output's extension, by which many compilers tell its format. */
char *bench_file(const Bench *bench, const char *stem);
/* Runs `passes` from `input` to `output`, with hooks if the run has rows. NULL when that
 * failed: the result's status says how. */
Reading *bench_run(Bench *bench, const CounterSource *source, const char *const *passes,
                   const char *input, const char *output);
/* The same for all of the pipeline's passes, from the model. */
Reading *bench_run_whole(Bench *bench, const CounterSource *source, const char *output);
/* Runs any command as the compiler is run, and in its folder unless `wishes` name another. The
 * reading says how it ended; NULL when it could not be counted, which the result's status says. */
Reading *bench_count(Bench *bench, const CounterSource *source, GStrv argv, const Launch *launch,
                     Counting wishes);
/* Rows in parentheses are the work around the passes. `row` may be NULL. */
bool row_is_pass(const char *row);
bool reading_has_passes(const Reading *reading);
/* Adds a line to the result's message, unless it has that line. */
G_GNUC_PRINTF(2, 3) void bench_remark(Bench *bench, const char *format, ...);
/* Leaves the case unmeasured, for the counter's sake. */
void bench_doubt_counter(Bench *bench, const char *cause);
/* Links `output` into the scratch file `name`, and gives its path. A refusal is ERROR_INPUT. */
char *bench_link(const Bench *bench, const char *output, const char *name, GError **error);
