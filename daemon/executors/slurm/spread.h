/* Hands cases to measuring processes on a cluster: daemon/executors/executor.h for many machines.
 */
#pragma once

#include "daemon/build/builder.h"
#include "daemon/cases/cases.h"
#include "schema/result.h"

/* A CaseResult for each Case, in order, with secrets masked. `hash` has to be built. */
GPtrArray *spread_measure(const Builder *builder, const char *hash, const GPtrArray *cases,
                          int first_repeat, int repeats, GError **error);
/* The case's steps (passes/compile/steps.h), from a run that is not measured. */
GPtrArray *spread_trace(const Builder *builder, const char *hash, const Case *item, GError **error);
/* The next cases from `*done` on, as many as the cluster is given at once. Advances `*done`. */
GPtrArray *spread_next_wave(const Config *config, const GPtrArray *cases, guint *done);
