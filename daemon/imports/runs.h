/* The imported runs in the order of their history, during one import's transaction. */
#pragma once

#include "schema/evidence.h"
#include "schema/store/imports.h"

typedef struct {
    Store *store;
    GPtrArray *runs;       /* ImportedRun: all of them, oldest first */
    GHashTable *documents; /* run id -> ResultDocument, for the runs that are new */
    GHashTable *places;    /* hash -> the place in `runs` of the revision's last */
} Runs;

/* NULL for a run that was there before. */
const ResultDocument *runs_document(const Runs *runs, const ImportedRun *run);
/* NOWHERE for NULL, and for a revision without an imported run. */
int runs_place(const Runs *runs, const char *hash);
/* Stores `evidence` for that machine and range, and frees it. */
void runs_add_evidence(const Runs *runs, Evidence *evidence, const char *machine, const char *good,
                       const char *bad);

/* Each brings the evidence into line with the new runs. */
void runs_judge_failures(const Runs *runs);
void runs_judge_costs(const Runs *runs);
