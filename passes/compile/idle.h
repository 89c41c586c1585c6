/* A compiler that is given what it cannot compile may do nothing, and succeed. */
#pragma once

#include "passes/compile/bench.h"

/* Whether a compile that wrote nothing plainly did nothing else either. If so, the case is left
 * unmeasured. */
bool idle_is_found(Bench *bench, const CounterSource *source, const Reading *reading);
