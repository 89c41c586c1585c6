/* The search inside a merge or a pull request. */
#pragma once

#include "daemon/bisect/work.h"

/* A gain in one commit of a merge or a pull request must not hide a slowdown in another, which
 * would have been found had they landed one by one. Where it does, their evidence stands for the
 * whole, and replaces the case's in `list`. */
bool merges_uncover(Work *work, Range range, const GPtrArray *cases, GPtrArray *list,
                    GError **error);
