/* Takes a pipeline's coverage. What it has to leave out, it says on standard error. */
#pragma once

#include "daemon/executors/executor.h"
#include "passes/coverage/coverage.h"
#include "schema/store/store.h"

/* The operators alone, which needs no compiler. */
Coverage *coverage_of_models(const Config *config, const PipelineConfig *pipeline, GError **error);

typedef struct {
    const Config *config;
    const char *build; /* what {build} stands for, or NULL */
    const char *hash;  /* of the revision that is there; NULL for a tree that the user built */
    const char *under; /* only the functions in this file or folder, or NULL */
    /* Asked before each run, unless NULL. */
    bool (*may_go_on)(gpointer data, GError **error);
    gpointer data;
    Executor *executor; /* runs the cases at `hash`; NULL for this machine */
} CoverageOrder;

/* Each runs all of one pipeline's `cases`. The first gives an entry as in
 * schema/store/coverage.h, and the second its "functions". */
json_t *coverage_take(const CoverageOrder *order, const GPtrArray *cases, GError **error);
json_t *coverage_take_functions(const CoverageOrder *order, const GPtrArray *cases, GError **error);
/* The order's revision, or NULL where the pipeline uses only installed tools. */
const char *coverage_revision(const CoverageOrder *order, const GPtrArray *cases);
/* An entry without functions, or with only some, keeps those that were stored. */
void coverage_store(Store *store, const CoverageOrder *order, const json_t *coverage);
