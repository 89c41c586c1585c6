/* Writes the course of a compile (course_format.h). Without its file, all of this does nothing.
 * Each is called between runtime_enter() and runtime_leave(). */
#pragma once

#include "probes/runtime/tally.h"

#include <stdbool.h>

/* The pass that is about to begin is an object of a pass manager, and its hooked function got these
 * arguments. A sizer finds the program from them. */
void course_expect(RowNumber row, void *const *arguments, bool is_call);
/* `depth` is how many passes are open afterwards. */
void course_begin(RowNumber row, unsigned depth);
void course_end(unsigned depth);
