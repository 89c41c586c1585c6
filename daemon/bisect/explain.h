/* Names a pass for a slowdown whose own series has none. */
#pragma once

#include "daemon/bisect/confirm.h"

/* Adds a row that only names a pass to the slowdowns in `list` (Evidence): for slower produced
 * code, the first pass that acts differently at the two revisions; for a compiler that reports only
 * times, the pass whose time grew most. */
bool explain_slowdown(Work *work, Pair pair, const GPtrArray *cases, const GPtrArray *list,
                      GError **error);
