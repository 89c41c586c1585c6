/* A compiler's output, for people to read. */
#pragma once

#include "passes/compile/bench.h"

/* What the last compile wrote; NULL unless it is text of a modest size. */
char *output_as_text(const Bench *bench);
/* The same after compiling the case. */
char *output_of_case(const Plan *plan, GError **error);
