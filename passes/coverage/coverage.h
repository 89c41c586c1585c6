/* What a pipeline's models exercise: the operators that they hold, and the passes that they give
 * something to do. */
#pragma once

#include "passes/models/model.h"
#include "schema/base/json.h"

typedef struct Coverage Coverage;

Coverage *coverage_new(void);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

void coverage_add_model(Coverage *coverage, const Model *model);
void coverage_add_pass(Coverage *coverage, const char *pass, bool has_changed);

/* Whether there is a model of the format, and none has the format's operator `name`. */
bool coverage_lacks(const Coverage *coverage, ModelFormat format, const char *name);
/* Whether that holds for any operator of `model`. */
bool coverage_gains_from(const Coverage *coverage, const Model *model);
/* {"operators": {"present", "missing"}, "passes": {"changing", "idle"}}, with sorted names. */
json_t *coverage_to_json(const Coverage *coverage);
