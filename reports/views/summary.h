/* How the branch has been doing: each pipeline's trend, and the findings of some days. */
#pragma once

#include "reports/views/comparison.h"
#include "reports/views/history.h"

typedef struct {
    const char *pipeline;
    const char *metric;
    GPtrArray *histories; /* of its cases' totals */
    GArray *points;       /* of trend_of(); never empty */
} Trend;

typedef struct {
    GPtrArray *trends;   /* Trend */
    GPtrArray *recent;   /* RevisionView of the latest revisions, newest first */
    GPtrArray *findings; /* that hold one of those */
} TrendsView;

/* Takes `findings`. */
TrendsView *trends_view_new(GPtrArray *findings);
void trends_view_free(TrendsView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrendsView, trends_view_free)
/* Adds a pipeline's totals as a trend over those revisions of theirs that are in `hashes`. */
void trends_view_add(TrendsView *view, GPtrArray *histories, GHashTable *hashes);
/* What a revision did to a trend, as a fraction. False when it has no step there. */
bool trends_view_step(const TrendsView *view, const Trend *trend, const char *hash, double *change,
                      Sign *sign);

typedef struct {
    gint64 start;
    gint64 end;
    guint open_findings;
    GPtrArray *findings; /* all, which the next three borrow from */
    GPtrArray *fresh;    /* opened in these days */
    GPtrArray *older;    /* still open from before */
    GPtrArray *fixed;    /* from before, and fixed in these days */
    TrendsView *trends;
    ComparisonView *comparison; /* NULL unless a measured revision follows another */
} SummaryView;

/* Takes `findings`. `hashes` has the revisions of these days. */
SummaryView *summary_view_new(gint64 start, gint64 end, GPtrArray *findings, GHashTable *hashes);
void summary_view_free(SummaryView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SummaryView, summary_view_free)
