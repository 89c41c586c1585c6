/* A pipeline's `functions` as JSON. */
#pragma once

#include "probes/hooks/rule.h"
#include "schema/base/json.h"

/* Both give NULL for NULL. The array holds HookRule. */
json_t *hook_rules_to_json(const GPtrArray *rules);
GPtrArray *hook_rules_from_json(const json_t *json);
