/* Findings, as the pages show them. */
#pragma once

#include "schema/finding.h"

/* Enough for a line: its commit, and the series that explains most. */
json_t *findings_brief(const Finding *finding);
json_t *findings_briefs(const GPtrArray *findings);
/* Also its cases, as the query pages and sorts them, and its passes. */
json_t *findings_whole(const Finding *finding, const json_t *query);
