/* The JSON forms of findings, reports and histories, as daemon/http/openapi.json describes them. */
#pragma once

#include "reports/views/report.h"

json_t *change_to_json(const Change *row);
/* What is known of a finding besides its figures. */
json_t *finding_facts_to_json(const Finding *finding);
json_t *contributors_to_json(const Finding *finding);
/* The whole of it. The leading series is spread over the finding's own members. */
json_t *finding_to_json(const Finding *finding);
json_t *findings_to_json(const GPtrArray *findings);
json_t *report_to_json(const Report *report);
/* What an alert's payload holds, in which "commit" is the revision and "detail" the problem. */
Report *report_from_alert(const json_t *payload);

/* A list of SeriesHistories. */
json_t *histories_to_json(const GPtrArray *histories);
