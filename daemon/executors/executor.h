/* Hands cases to measuring processes on this machine. */
#pragma once

#include "daemon/cases/cases.h"
#include "schema/result.h"

/* A CaseResult for each Case, in order, with secrets masked. `build` may be NULL.
 * Exact counts are taken side by side, since load cannot disturb them; all else is taken alone. */
GPtrArray *executor_measure(const Config *config, const char *build, const GPtrArray *cases,
                            int first_repeat, int repeats, GError **error);
/* The case's steps (passes/compile/steps.h), from a run that is not measured. */
GPtrArray *executor_trace(const Config *config, const char *build, const Case *item,
                          GError **error);
/* The next cases from `*done` on that are worth handing over together. Advances `*done`. */
GPtrArray *executor_next_batch(const GPtrArray *cases, guint *done);

/* The parts that hold wherever the measuring process runs. */

typedef struct {
    const Config *config;
    const char *build; /* what {build} stands for */
    const char *tree;  /* where its files are until the process starts */
    int first_repeat;
    int repeats;
} Order;

/* The measuring process's input. */
char *executor_plan(const Order *order, const Case *item, bool native, bool counted,
                    GError **error);
/* An empty result. Unless it is CASE_OK, the case cannot be measured. */
CaseResult *executor_start_result(const Case *item);
/* Adds what the process printed; or, where `output` is NULL, the `*problem`. */
void executor_add_output(CaseResult *result, const char *output, GError **problem);
void executor_mask(const Config *config, const GPtrArray *results);
