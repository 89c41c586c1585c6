/* What the executors that build in the site have in common. */
#pragma once

#include "daemon/executors/executor.h"

typedef struct {
    Executor executor;
    Builder builder;
} BuildingExecutor;

static inline const Builder *builder_of(const Executor *executor)
{
    return &((const BuildingExecutor *)executor)->builder;
}

/* Fills in all but the machine, `find_cases`, `next_batch`, `measure`, `ask` and `free`. */
bool building_open(BuildingExecutor *own, Builder builder, GError **error);
void building_close(BuildingExecutor *own);
/* `papi_problem` is as for cases_find_for(), and `software` (may be NULL) joins each toolchain. */
GPtrArray *building_find_cases(const BuildingExecutor *own, const Job *job,
                               const char *papi_problem, const char *software, GError **error);
/* Builds the revision unless its artifacts are kept. A failed build is an error. */
bool building_require(Executor *executor, const char *hash, GError **error);
/* Readies the inputs of fresh results for the store. Gives `results`, which may be NULL. */
GPtrArray *building_settle(Executor *executor, GPtrArray *results);
