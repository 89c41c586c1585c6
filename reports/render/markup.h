/* Findings for other programs to show. Foreign text stays text in each format. */
#pragma once

#include "schema/finding.h"

/* The address of a finding's page under a daemon's `url`; NULL without one. */
char *markup_link(const char *url, const Finding *finding);

/* Foreign text in Markdown: as a span of code, and as a block of it, for which it may be NULL. */
void markup_append_code(GString *out, const char *text);
void markup_append_block(GString *out, const char *text);

/* Fits a comment on any forge. `url` and `problem` may be NULL. */
char *markup_markdown(const char *revision, const GPtrArray *findings, const char *problem,
                      const char *url);
/* Slack's mrkdwn: `heading` is plain text, and `detail` may be NULL. */
char *markup_slack(const char *heading, const GPtrArray *findings, const char *detail,
                   const char *url);
/* GitHub Actions workflow commands. */
char *markup_annotations(const GPtrArray *findings);
/* A test for the build, one for each CaseResult, and a skipped one for each check that could not be
 * made. `problem` may be NULL. */
char *markup_junit(const GPtrArray *cases, const GPtrArray *findings, const char *problem);
