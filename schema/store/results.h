/* Runs and their results. */
#pragma once

#include "schema/result.h"
#include "schema/store/store.h"

/* A part of a long list. */
typedef struct {
    int limit; /* -1: all */
    int offset;
} Page;

#define WHOLE_LIST ((Page){-1, 0})

/* NULL matches anything. */
typedef struct {
    const char *pipeline;
    const char *model;
    const char *pass;
    const char *metric;
} SeriesFilter;

/* What a result holds for, beside its inputs. */
typedef struct {
    const char *machine;
    gint64 case_id;
    const char *counters;
    const char *toolchain;
} Terms;

typedef struct {
    CaseResult *result;
    gint64 sitting; /* 0 for a first result */
    char *partner;
} StoredResult;

/* Adds the case if it is new. */
gint64 store_case_id(Store *store, const char *pipeline, const char *model, const char *definition);
/* 0 when a run with this import digest exists. The digest is NULL for our own runs. */
gint64 store_add_run(Store *store, const char *hash, const char *machine,
                     const char *import_digest);
/* Says that the run holds repeats, which took turns with those at `partner` unless that is NULL. */
void store_set_sitting(Store *store, gint64 run, gint64 sitting, const char *partner);
/* Yields whether it is the first result of its track. */
bool store_add_result(Store *store, gint64 run, const CaseResult *result, const char *toolchain);
/* Each StoredResult at the revision, oldest first. Whether its inputs still hold is not asked. */
GPtrArray *store_results(Store *store, const char *hash, const Terms *terms);
/* The `output` of the track's latest result at the revision. */
gint64 store_output(Store *store, const char *hash, gint64 track);
/* A ResultDocument for each machine, with the latest result of each case. */
GPtrArray *store_documents(Store *store, const char *hash, const SeriesFilter *filter, Page cases);
/* NULL when the run has no result of that track. */
CaseResult *store_track_result(Store *store, gint64 run, gint64 track);

/* `before` is NULL when the base lacks the case, or has it under another definition or with
 * inputs that have changed. */
typedef void VisitPair(const char *machine, const CaseResult *before, const CaseResult *after,
                       gpointer data);
/* Visits each case of `head` beside its result at `base`, with one pair in memory at a time. */
void store_visit_pairs(Store *store, const char *base, const char *head, const SeriesFilter *filter,
                       VisitPair *visit, gpointer data);
/* Newest first. */
json_t *store_runs(Store *store, Page page);
