/* Short lists for finding one's way through the store. A NULL argument matches anything. */
#pragma once

#include "schema/finding.h"
#include "schema/revision.h"
#include "schema/store/results.h"

/* The pipelines that have results. */
GStrv store_pipeline_names(Store *store);

typedef struct {
    char *name;
    guint cases;
} MetricCases;

/* The metrics that the filter's pass has, at any revision if `hash` is NULL, in the order of their
 * table. */
GPtrArray *store_metrics(Store *store, const SeriesFilter *filter, const char *hash);

typedef struct {
    char *hash;
    char *subject;
    int depth;   /* on the branch, or -1 */
    gint64 time; /* of the commit, or else of its first run */
} TimelineEntry;

/* The revisions that histories are made of, newest first. */
GPtrArray *store_timeline(Store *store);
/* Of the cases that were measured at `head`, how many were at `base` too. */
gint64 store_shared_cases(Store *store, const char *base, const char *head);
/* The revision that one off the branch was last judged against, or NULL. */
char *store_judged_against(Store *store, const char *hash);
/* The last job that came to a verdict on the revision, or 0. */
gint64 store_last_verdict_on(Store *store, const char *hash);
/* The branch's and imported findings that hold such a series, with only their id, kind, state and
 * `bad`. */
GPtrArray *store_finding_marks(Store *store, const SeriesFilter *filter);
/* The Revisions of a finding's range, newest first; none if git lacks them. */
GPtrArray *store_finding_commits(Store *store, gint64 finding);

/* A pass or a model of a pipeline. */
typedef struct {
    char *pipeline;
    char *name;
    guint cases;
} NameMatch;

/* Each gives at most `limit` that hold `text`: Revisions, or NameMatches. */
GPtrArray *store_search_revisions(Store *store, const char *text, int limit);
GPtrArray *store_search_passes(Store *store, const char *text, int limit);
GPtrArray *store_search_models(Store *store, const char *text, int limit);
