/* Where a pipeline's cost lies, over all its models. */
#pragma once

#include "schema/result.h"

typedef struct Ranking Ranking;

/* Models are ranked by `pass`, which may be TOTAL. Both names are borrowed. */
Ranking *ranking_new(const char *metric, const char *pass);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

void ranking_add(Ranking *ranking, const CaseResult *result);
/* {"metric", "pass", "cases", "total", "passes", "models"}. The lists have the dearest first, as
 * {"name", "cost", "part"}. A pass's part is of the total, and it also has its "cases" and the
 * "worst_model". A model's part is what the pass takes of its compile; for TOTAL, it is of the
 * total.
 */
json_t *ranking_to_json(const Ranking *ranking);
