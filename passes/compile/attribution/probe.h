/* Probe attribution: the compiler has marked its passes, by itself or through hooks. */
#pragma once

#include "passes/compile/bench.h"

/* Takes the rows apart out of `whole`'s totals, and gives the result its nesting. False, with the
 * result's status, if passes are missing. */
bool probe_attribute(Bench *bench, Reading *whole);
/* For a native run beside a counted one, which alone decides whether the rows will do. */
void probe_attribute_beside(Reading *native);
