/* A model that is declared invalid: the compiler has to refuse it, with a known message. */
#pragma once

#include "passes/compile/bench.h"

/* The lines of an .error file that are not blank. Each has to occur in the compiler's message. */
GStrv refusal_read(const char *path, GError **error);
/* Runs the compiler for the plan's native repeats. Records its times, and one check. */
void refusal_measure(Bench *bench);
