/* The code cache: translated blocks, the links between them, and the tables for indirect branches.
 *
 * It only grows, until a flush empties it. Threads run it without the lock, so a change is one
 * store of four bytes within a cache line, or is made while no thread is inside. A thread inside
 * never blocks, so a flush can cut every link and wait for all to come out. */
#pragma once

#include "probes/exact/block.h"

#define TABLE_ENTRIES (1 << 16)

typedef enum {
    EXIT_JUMP,
    EXIT_CALL,
    EXIT_CHANGED, /* the block's bytes are no longer those that were translated */
    /* The rest are never linked. */
    EXIT_SYSCALL,
    EXIT_CPUID,
    EXIT_BREAKPOINT,
    EXIT_TRACE_FULL,
    EXIT_VISIT,
    EXIT_SIGNAL,
} ExitKind;

typedef struct {
    uint64_t target;
    uint32_t site; /* of a branch's 32-bit distance; 0 once the branch is gone */
    uint8_t kind;
    bool has_twin; /* it is a condition's branch, and the next exit is the jump right after it */
} Exit;

extern unsigned cache_generation; /* never 0 */
extern uint8_t *cache_cursor;     /* where the next translation goes */
/* By a hash of the target, the last block that was entered that way. Each checks the target, and
 * passes a wrong one on to the block before it. */
extern uint32_t jump_table[TABLE_ENTRIES];
extern uint32_t call_table[TABLE_ENTRIES];

void cache_start(void);
void cache_flush(void);
/* Whether one more block is sure to fit. */
bool cache_has_room(void);

const Block *cache_find(uint64_t address, Entry entry);
/* The table's cell for a block that is entered indirectly. */
uint32_t *cache_table_cell(const Block *block);
/* Takes a block whose code is written, and aims each of its exits at the target's translation if
 * there is one, or else out of the cache. */
const Block *cache_add_block(Block block, const Exit *its_exits, int count);
/* The block whose translation holds `place`, or NULL. A signal handler may call this. */
const Block *cache_block_at(uint64_t place);

/* Holds while the caller is inside the cache, or has the lock. */
const Exit *cache_exit(int number);
/* Comes before the exit's target is translated. If the exit is the last thing in the cache, this
 * takes the jump away, so that the target follows on. */
void cache_prepare_link(int number);
void cache_link(int number, const Block *target);

typedef struct {
    uint64_t code; /* bytes */
    uint32_t blocks;
    uint32_t exits;
} CacheSizes;

/* For saved.h. A cache that is read replaces this one, as a flush would. */
CacheSizes cache_sizes(void);
uint64_t cache_bytes(CacheSizes sizes);
bool cache_write(long file);
bool cache_read(long file, CacheSizes sizes);

/* A thread comes in with the lock, and goes out without. */
void cache_come_in(void);
void cache_go_out(void);
bool cache_is_idle(void);
void cache_forget_other_threads(void);
