/* The profile: which blocks ran, and under which calls.
 *
 * Each block appends its number and the stack pointer to the thread's trace, and all else is worked
 * out from that. A frame ends when the stack pointer passes it, so exceptions, longjmp and swapped
 * return addresses need no care. Outside a profiled run, all of this does nothing. */
#pragma once

#include "probes/exact/block.h"
#include "probes/exact/thread.h"

extern bool is_profiling;

void profile_start(void);
void profile_begin_thread(Thread *thread);
/* Empties the thread's trace. It takes the lock. */
void profile_catch_up(Thread *thread);
void profile_name_pass(Thread *thread, const char *name, size_t length);

/* The rest needs the lock. */

/* For Region.module. */
uint32_t profile_name_module(long file);
/* Gives the block's number in the trace. */
uint32_t profile_add_block(const Block *block, const Instruction *instructions);
/* Writes a file, and starts again from nothing. */
void profile_write(void);
void profile_forget_parent(void);
