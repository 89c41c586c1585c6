/* Tells a pass that was renamed from one that went while another came. */
#pragma once

#include "schema/result.h"

/* Maps each renamed pass to its former name. A rename has about the same cost, and the same place
 * among the other passes, on every model that runs either name. The two lists hold one pipeline's
 * CaseResults as they were measured, model by model. */
GHashTable *renames_find(const GPtrArray *before, const GPtrArray *after);
/* The same by place alone, for revisions between which anything may have changed a cost. The table
 * points into the results. */
GHashTable *renames_by_place(const CaseResult *before, const CaseResult *after);
