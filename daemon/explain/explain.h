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

/* Gives the first few ChangedOutputs of quick cases their first pass, where the compiler shows its
 * steps. Each takes a trace at `head` and one at the earlier revision, whose build has to be kept.
 */
void explain_outputs(const Explainer *explainer, GPtrArray *outputs, const char *head);
