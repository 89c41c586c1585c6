/* Dynamic axes. No table says which sizes of an operator's results follow those of its inputs: the
 * runtime is given inputs of several sizes, and its answers show it. */
#pragma once

#include "passes/generate/graph.h"

enum {
    DYNAMIC_REQUIRED_SETS = 2 /* the usual size and twice that; an operator may refuse size 1 */
};

/* Makes `axes` of the first input dynamic, the like axes of the other inputs, and for now every
 * axis of the outputs. Adds inputs of other sizes to `sets`. */
void dynamic_open(Graph *graph, guint axes, guint32 seed, GPtrArray *sets);
/* Fixes the outputs' axes that had one size in all `answers`. */
void dynamic_settle(Graph *graph, const GPtrArray *answers);
