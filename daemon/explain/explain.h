/* Explains a finding from its two builds: which pass decided, and where the cost lies. */
#pragma once

#include "daemon/executors/executor.h"
#include "schema/finding.h"
#include "schema/store/store.h"

typedef struct {
    const Config *config;
    Store *store;
    Executor *executor;
    const GPtrArray *cases; /* Case */
    const Job *job;
} Explainer;

/* Stores what explains a stored finding, once for each pair of revisions that it has. Does nothing
 * for a kind that has no explanation, or whose builds are not kept. Nothing is built for it, and
 * what fails in it does not fail the job. Never call it inside a transaction. */
void explain_finding(const Explainer *explainer, const Finding *finding);

/* The first pass at which a case's program differs between two revisions whose builds are kept;
 * NULL when that is not known. It takes a trace at each. */
char *explain_first_pass(const Explainer *explainer, const char *pipeline, const char *model,
                         const char *good, const char *bad);
