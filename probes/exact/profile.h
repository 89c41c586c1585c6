/* The profile: which blocks ran, and under which calls.
 *
 * Each block counts its own runs. One that starts a function, or that a return or an indirect jump
 * leads to, also writes an entry to the thread's trace, from which the call tree is built. A frame
 * ends when the stack pointer passes it, so exceptions, longjmp and swapped return addresses need
 * no care. Outside a profiled run, all of this does nothing. */
#pragma once

#include "probes/exact/block.h"
#include "probes/exact/thread.h"

/* A block's tag is its number, from 1 on, with some of these. */
enum {
    TAG_NUMBER = MOST_PROFILED_BLOCKS - 1,
    TAG_IS_TRACED = 1 << 27,
    TAG_STARTS_FUNCTION = 1 << 28,
    TAG_MAY_ENTER = 1 << 29, /* it may end by calling, or jumping to, a function */
    TAG_CALLS = 1 << 30,
};

extern bool is_profiling;

void profile_start(void);
void profile_begin_thread(Thread *thread);
/* Empties the thread's trace, and gives the instructions that went into the profile. It takes the
 * lock. */
uint64_t profile_catch_up(Thread *thread);
/* These two follow a catching up. */
void profile_name_pass(Thread *thread, const char *name, size_t length);
void profile_note_pauses(Thread *thread);

/* The rest needs the lock. */

/* For Region.module. */
uint32_t profile_name_module(long file);
/* Gives the block's tag. */
uint32_t profile_add_block(const Block *block, const Instruction *instructions);
/* Writes a file, and starts again from nothing. */
void profile_write(void);
void profile_forget_parent(void);
