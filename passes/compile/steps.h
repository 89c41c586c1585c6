/* A pipeline step by step: which passes change the program, and which one first goes wrong.
 *
 * A compiler's hook appends a line for each pass that it runs to the file $PASSWATCH_TRACE: the
 * name, a tab, and a digest of what the pass left if it changed anything; it may add a tab
 * and a size. With $PASSWATCH_STEPS it runs only that many of
 * them, and with $PASSWATCH_SKIP not the pass of that name. Without such a hook, the steps are the
 * pipeline's `passes`. */
#pragma once

#include "passes/compile/bench.h"

typedef struct {
    char *pass;
    char *digest; /* "" when it changed nothing */
    /* Of the program after it, as in "120 operators"; NULL when that is not known. A step named
     * STEP_INPUT may come first, for the size alone. */
    char *size;
} Step;

#define STEP_INPUT "(input)"

typedef bool (*StepTest)(const char *output, gpointer data);

/* The steps in order; none when the compiler does not show them. NULL when the compiler failed:
 * the result's status says how. */
GPtrArray *steps_trace(Bench *bench);
/* The first pass after which `is_right` refuses the output, or NULL when no pass can be named.
 * The bench's result and output file are left alone. */
char *steps_blame(const Bench *bench, StepTest is_right, gpointer data);
/* After a compile that failed outside any pass: makes `failed_pass` the first with which it does.
 */
void steps_locate_failure(Bench *bench);
/* The first pass that acts differently in two traces of one case, or NULL. */
const char *steps_first_difference(const GPtrArray *before, const GPtrArray *after);

/* The path of the program as it first enters `pass`, in the output's format; or NULL. */
char *steps_run_up_to(Bench *bench, const char *pass);
/* Runs the compiler without `pass`, and yields whether that worked. */
bool steps_run_without(Bench *bench, const char *pass, const char *output);

/* To and from the lines of a trace. */
char *steps_format(const GPtrArray *steps);
GPtrArray *steps_parse(const char *text);
