/* Copies a block into the cache, with one add to the thread's count and its branches rewritten.
 *
 * At the start of each block's body the registers, the flags and the stack are the program's. The
 * one trace that is left is in the 8 bytes below a return address, at its call and its return.
 *
 * A translation depends only on the block's record and its bytes. So nothing is kept about its
 * inside: after a fault, translating it again finds the place. */
#pragma once

#include "probes/exact/block.h"

/* `exit` leads here, unless it is negative. NULL if the first instruction cannot be run; `obstacle`
 * then says why. Needs the lock. */
const Block *translate(uint64_t address, Entry entry, int exit, Operation *obstacle);

/* What stands between a fault in the cache and the program's own state before that instruction. */
typedef struct {
    uint64_t address;
    Register spilled;  /* its value is in GS_SPILL */
    int stack_excess;  /* bytes pushed */
    int count_excess;  /* instructions that were counted and have not run */
    bool is_repeating; /* GS_TARGET has rcx from before the `rep` */
} Undo;

Undo translator_undo(const Block *block, uint64_t place);
