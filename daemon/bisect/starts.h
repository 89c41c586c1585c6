/* The question "where did it start to fail?", for cases. */
#pragma once

#include "daemon/bisect/work.h"

/* Adds evidence for each failure that the evidence lacks at `position`, and that has shown there or
 * whose evidence there was retired. Needs the cases' first results. */
bool starts_find(Work *work, int position, const GPtrArray *cases, GError **error);
