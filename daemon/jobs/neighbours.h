/* Compares each case's cost at a revision with that at its nearest judged ones. */
#pragma once

#include "daemon/bisect/work.h"

/* Adds a Judged to `judged` wherever a case's evidence is whole by then. At the head it notes for
 * each case with figures that it was compared, or why not. */
bool neighbours_compare(Work *work, int position, const GPtrArray *cases, GArray *judged,
                        GError **error);
