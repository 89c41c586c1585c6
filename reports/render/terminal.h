/* Answers as aligned text. */
#pragma once

#include "reports/views/report.h"
#include "schema/profile.h"
#include "schema/result.h"

#include <stdio.h>

/* With `every_row`, long tables are not cut. */
void terminal_report(FILE *out, const Report *report, bool every_row);
void terminal_document(FILE *out, const ResultDocument *document, bool every_row);
void terminal_profile(FILE *out, const ProfileDifference *profile, bool every_row);
/* Of ranking_to_json(). */
void terminal_ranking(FILE *out, const json_t *ranking, bool every_row);
/* SeriesHistory */
void terminal_histories(FILE *out, const GPtrArray *histories);
/* Foreign text of several lines, each behind a bar so that none can pose as ours. */
void terminal_quote(FILE *out, const char *text);
