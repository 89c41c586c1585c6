/* What the documents of markdown.h are made of. */
#pragma once

#include "reports/views/change.h"

/* Foreign text as inline code, and as a block of code, for which it may be NULL. */
void markdown_code(GString *out, const char *text);
void markdown_block(GString *out, const char *text);
void markdown_revision(GString *out, const char *name);
/* Ends with a line break. */
void markdown_case(GString *out, const char *pipeline, const char *model, const char *remark);

/* Takes `figure`, and writes it with its sign. */
void markdown_signed(GString *out, Sign sign, char *figure);
/* Starts a table, whose `headings` are as for table_new(). */
void markdown_table(GString *out, const char *headings);
/* A row under SERIES_HEADINGS. */
void markdown_series(GString *out, const Change *change, Sign sign);

/* A finding's lines, with no line break after the last. Slack has no links with a title here. */
void markdown_finding(GString *out, const Finding *finding, const char *url, bool is_for_slack);
