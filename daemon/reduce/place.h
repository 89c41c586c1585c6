/* Whether a model's gain lies where the finding's does. */
#pragma once

#include "daemon/reduce/sides.h"
#include "schema/finding.h"

/* In the compiler's function that gained most, and in the input's. What the finding does not name
 * cannot differ. */
bool place_is_same(const Finding *finding, Trial trial);
