/* Reads the views of reports/views/ from the store, and puts the dashboard's pages together.
 *
 * A query is an object of strings that are not empty. An input error means that what it names does
 * not exist. */
#pragma once

#include "daemon/queries/answers.h"
#include "reports/views/summary.h"

/* The query's `metric`, `pipeline`, `model` and `pass` narrow it. `base` may be NULL. */
ComparisonView *view_comparison(const Project *project, const GPtrArray *timeline, const char *base,
                                const char *head, const json_t *query);
/* The findings, trends and comparison of the last days. */
SummaryView *view_summary(const Project *project, int days);
/* The revision's build log; NULL when none is kept. */
char *view_build_log(const Project *project, const char *hash);

/* The data for the template of that name. */
typedef json_t *PageData(const Project *project, const json_t *query, GError **error);

PageData page_overview, page_activity, page_findings, page_finding, page_commit, page_comparison,
    page_history, page_costs, page_coverage, page_search;

/* The first few profiles of the findings, with their flame graphs. */
json_t *page_profiles(const Project *project, const GPtrArray *findings);
/* Adds what every page shows. Links start at `root`, and are left out if that is NULL. */
void page_frame(json_t *data, const Project *project, const char *root);
