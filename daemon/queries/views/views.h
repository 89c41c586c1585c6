/* What each page of the dashboard and each report shows, as JSON for reports/render/web/templates/.
 *
 * A query is an object of strings that are not empty. An input error means that what it names does
 * not exist. */
#pragma once

#include "daemon/queries/answers.h"

typedef json_t *View(const Project *project, const json_t *query, GError **error);

View view_overview, view_activity, view_findings, view_finding, view_commit, view_comparison,
    view_history, view_coverage, view_search;

/* The findings, trends and comparison of the last days. */
json_t *view_summary(const Project *project, int days);
/* The revision's build log; NULL when none is kept. */
char *view_build_log(const Project *project, const char *hash);
/* Adds what every page shows. Links start at `root`, and are left out if that is NULL. */
void view_frame(json_t *view, const Project *project, const char *root);
