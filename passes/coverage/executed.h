/* The machine code that one compile executes. */
#pragma once

#include "passes/compile/bench.h"

/* From one profiled run: {"/a/binary": {"instructions", "ranges": [offset, size, offset, ...]}} */
json_t *executed_find(Bench *bench, GError **error);
