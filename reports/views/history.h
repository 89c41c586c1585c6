/* Series over time. Views borrow from the SeriesHistories that they are made of. */
#pragma once

#include "reports/views/change.h"
#include "schema/store/browse.h"
#include "schema/store/histories.h"

/* The Points of many series as one, which is 1 at first. Each step is the geometric mean of the
 * series' own steps, so that cases may come and go, and a revision may measure only some. */
GArray *trend_of(const GPtrArray *histories);
/* From the first of some Points to the last, as a fraction. */
double points_change(const GArray *points);
/* What tells a series from the others of its case, pass and metric. */
char *history_label(const SeriesHistory *history);

const HistoryPoint *points_last(const GArray *points);
/* At that revision, in the last of the SeriesHistories that has it; or NAN. */
double histories_value_at(const GPtrArray *histories, const char *hash);
/* What `choose`, such as fmax, leaves of their values. */
double points_extreme(const GArray *points, double (*choose)(double, double));

typedef struct {
    char *name;     /* NULL for what the others of a stack leave */
    double *values; /* one for each of the chart's revisions, or NAN */
} Curve;

typedef struct {
    const char *metric; /* NULL for a trend, which is a ratio */
    GArray *revisions;  /* HistoryPoint, of which only the revision and `starts_toolchain` count */
    GPtrArray *curves;
    bool is_stacked;
    GPtrArray *findings; /* to mark; they have only their id, kind, state and `bad` */
    GPtrArray *pins;     /* Pin */
} Chart;

/* A curve for each SeriesHistory and toolchain; NULL when there is no point. */
Chart *chart_of_series(const GPtrArray *histories);
void chart_free(Chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chart, chart_free)

/* A pipeline's cases, or a case's passes. */
typedef struct {
    GPtrArray *histories; /* all that were read */
    GPtrArray *listed;    /* those of them that have points and get a row */
    bool lists_passes;
    Chart *chart; /* or NULL */
    Chart *stack; /* or NULL */
} HistoryView;

/* Both take `histories`: one for each case of a pipeline, or all of one case in one metric. */
HistoryView history_view_of_pipeline(GPtrArray *histories);
HistoryView history_view_of_case(GPtrArray *histories, const char *pass);
void history_view_clear(HistoryView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HistoryView, history_view_clear)
