/* GitHub's Markdown, and Slack's dialect of it. Foreign text stays text. `url` is the daemon's,
 * for links, and may be NULL. */
#pragma once

#include "reports/views/report.h"
#include "reports/views/summary.h"

/* Fits a comment on any forge. */
char *markdown_verdict(const Report *report, const char *url);
char *markdown_comparison(const ComparisonView *view, const char *url);
char *markdown_summary(const SummaryView *view, const char *url);
/* `heading` is plain text. */
char *markdown_for_slack(const char *heading, const Report *report, const char *url);
