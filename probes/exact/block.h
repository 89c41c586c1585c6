/* A block: instructions of the program that run together, from where it was entered to the next
 * branch that is not a plain jump.
 *
 * A block lies in one region. Code that the program can overwrite at any time makes blocks of one
 * instruction, each of which compares its bytes before it runs. */
#pragma once

#include "probes/exact/decoder.h"

#define MOST_INSTRUCTIONS 64

/* How a block is entered. Each way has its own copy, which starts with what that way needs. */
typedef enum {
    BY_JUMP,
    BY_CALL,
    BY_INDIRECT_JUMP,
    BY_INDIRECT_CALL,
    BY_RETURN,
} Entry;

typedef struct {
    uint64_t address;
    uint32_t start; /* of its translation */
    uint32_t next;  /* in the cache's bucket */
    uint32_t tag;   /* the profile's, or 0 */
    uint8_t body;   /* this far on, the registers and the stack are the program's at `address` */
    uint8_t entry;
    uint8_t instructions;
    bool is_own : 1;
    bool is_writable : 1;
    bool is_watched : 1;
    bool is_stop : 1;
    bool ends_before_kill : 1; /* what follows overwrites the flags before it reads them */
} Block;

/* Decodes the block at its address, and fills in the rest of what the program decides. It has no
 * instructions if the first cannot be run: the result then says why. Needs the lock. */
Operation block_read(Block *block, Instruction instructions[MOST_INSTRUCTIONS]);
/* Decodes the same instructions again. A signal handler may call this. */
void block_read_again(const Block *block, Instruction instructions[MOST_INSTRUCTIONS]);

static inline uint32_t block_body(const Block *block)
{
    return block->start + block->body;
}
