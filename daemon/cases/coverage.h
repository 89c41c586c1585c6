/* Takes a pipeline's coverage. What it has to leave out, it says on standard error. */
#pragma once

#include "daemon/cases/cases.h"
#include "passes/models/coverage.h"

/* The operators alone, which needs no compiler. */
Coverage *coverage_of_models(const Config *config, const PipelineConfig *pipeline, GError **error);
/* Adds the passes, from one traced run of each of the pipeline's `cases`. Fails when none ran. */
bool coverage_trace(Coverage *coverage, const Config *config, const char *build,
                    const GPtrArray *cases, GError **error);
