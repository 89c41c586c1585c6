/* Attribution by functions: whether the hooks found what the pipeline names. */
#pragma once

#include "passes/compile/bench.h"

/* After a run. False, with the result's status, when a name matches nothing and the pipeline has no
 * fallback. A function that was never called is a remark. */
bool functions_attribute(Bench *bench, Reading *whole);
