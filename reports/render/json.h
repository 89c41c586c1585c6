/* The JSON form of findings. */
#pragma once

#include "schema/finding.h"

json_t *change_to_json(const Change *row);
json_t *finding_to_json(const Finding *finding);
json_t *findings_to_json(const GPtrArray *findings);
/* The inverse, for what an alert's payload holds. */
GPtrArray *findings_from_json(const json_t *list);
