/* Visits: the runtime sees a thread come to a watched place, with no change to the program's code,
 * registers or stack.
 *
 * Each watched stretch is a region of its own, and its blocks compare it with the one in which the
 * thread was last seen. If they differ, the thread calls the runtime's visitor, on a stack of ours.
 * A stretch of one byte is a stop, which is visited every time. */
#pragma once

#include "probes/exact/thread.h"

void visits_watch(uint64_t start, uint64_t size, uint64_t visitor);
/* Turns the thread, which has just come to another stretch, to the visitor. */
void visits_begin(Thread *thread);
/* In a profiled run the visitor may also be called each time that the trace is full, with the
 * instructions that the profile took from it. */
void visits_want_samples(uint64_t visitor);
void visits_sample(Thread *thread, uint64_t instructions);
/* Puts it back where it was. */
void visits_end(Thread *thread);
