/* Views as the data that templates are filled from. This is where they become JSON, and where bars
 * get their places. Each function yields null for NULL. A `query` is as for listing_new(). */
#pragma once

#include "reports/views/finding.h"
#include "reports/views/profile.h"
#include "reports/views/summary.h"

/* changes.c */
const char *data_of_sign(Sign sign);
json_t *data_of_change(const ChangeView *view);
json_t *data_of_case(const CaseView *view);
json_t *data_of_waterfall(const PassSums *sums);

/* findings.c */
/* Enough for a row of a table: its commit, and the series that explains most. */
json_t *data_of_findings(const GPtrArray *findings);
/* Also its cases and passes, and its bisection: `tried` has a RevisionView for each of its steps,
 * whose figures come from `histories`. */
json_t *data_of_finding(const Finding *finding, const GPtrArray *tried, const GPtrArray *histories,
                        const json_t *query);

/* cause.c */
/* The sentence, and the sizes along the pipeline. */
json_t *data_of_cause(const Finding *finding);
/* The lines of a unified diff, each with its kind. */
json_t *data_of_diff(const char *diff);

/* profile.c */
/* `finding` tells it from others on its page, and may be 0. */
json_t *data_of_profile(const ProfileDifference *profile, gint64 finding);

/* revisions.c */
json_t *data_of_revision(const RevisionView *view);
json_t *data_of_revisions(const GPtrArray *revisions);

/* comparison.c */
/* [{"name"}] of words, and of MetricCases. */
json_t *data_of_names(GStrv names);
json_t *data_of_metrics(const GPtrArray *metrics);
json_t *data_of_comparison(const ComparisonView *view, const json_t *query);

/* history.c */
/* For assets/charts.js. `focus` is the finding whose page it is on, or NULL. */
json_t *data_of_chart(const Chart *chart, const Finding *focus);
json_t *data_of_history(const HistoryView *view, const json_t *query);
json_t *data_of_trends(const TrendsView *view);
json_t *data_of_summary(const SummaryView *view);
