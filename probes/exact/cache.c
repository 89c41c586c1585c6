#include "probes/exact/cache.h"

#include "probes/exact/addresses.h"
#include "probes/exact/counts.h"
#include "probes/exact/emitter.h"
#include "probes/exact/kernel.h"
#include "probes/exact/reserve.h"
#include "probes/exact/switch.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    BUCKETS = 1 << 20,
    STUB_BYTES = 17,
    MOST_EXITS = (CACHE_END - STUBS_START) / STUB_BYTES,
    MOST_BLOCKS = MOST_EXITS,
    JUMP_BYTES = 5,
};

unsigned cache_generation;
uint8_t *cache_cursor;
uint32_t jump_table[TABLE_ENTRIES];
uint32_t call_table[TABLE_ENTRIES];

static uint32_t *buckets;
static Block *blocks; /* in the order of their translations; the first is not used */
static _Atomic uint32_t block_count;
static Exit *exits;
static int exit_count;
static _Atomic int threads_inside;

static void empty(void)
{
    for (int i = 0; i < TABLE_ENTRIES; i++) {
        jump_table[i] = (uint64_t)missed_jump;
        call_table[i] = (uint64_t)missed_call;
    }
    while (threads_inside > 0)
        kernel(SYS_sched_yield);
    cache_cursor = (uint8_t *)CACHE_START;
    block_count = 1;
    exit_count = 0;
    cache_generation++;
}

void cache_start(void)
{
    reserve_dense(CACHE_START, CACHE_END - CACHE_START);
    if (kernel(SYS_mprotect, CACHE_START, CACHE_END - CACHE_START,
               PROT_READ | PROT_WRITE | PROT_EXEC))
        refuse("this system does not let a program generate code");
    buckets = reserve_dense(0, BUCKETS * sizeof *buckets);
    blocks = reserve_dense(0, MOST_BLOCKS * sizeof *blocks);
    exits = reserve_dense(0, MOST_EXITS * sizeof *exits);
    empty();
}

static void aim(uint32_t site, uint64_t destination)
{
    __asm__ volatile("movl %1, (%0)"
                     :
                     : "r"((uint64_t)site), "r"((uint32_t)(destination - site - 4))
                     : "memory");
}

static uint64_t destination_of(uint32_t site)
{
    int32_t distance;
    __builtin_memcpy(&distance, (const void *)(uint64_t)site, sizeof distance);
    return site + 4 + distance;
}

static void aim_out(int number)
{
    uint64_t stub = STUBS_START + (uint64_t)number * STUB_BYTES;
    Emitter emitter = {.at = (uint8_t *)stub};
    emit_set_gs(&emitter, GS_EXIT, number);
    emit_jump(&emitter, (uint64_t)leave_cache);
    aim(exits[number].site, stub);
}

static uint32_t *bucket_of(uint64_t address)
{
    return &buckets[(address >> 3) % BUCKETS];
}

void cache_flush(void)
{
    for (int i = 0; i < exit_count && threads_inside > 0; i++)
        if (exits[i].site && destination_of(exits[i].site) < STUBS_START)
            aim_out(i);
    for (uint32_t i = 1; i < block_count; i++)
        *bucket_of(blocks[i].address) = 0;
    empty();
}

bool cache_has_room(void)
{
    return (uint64_t)cache_cursor + 2 * LONGEST_TRANSLATION < STUBS_START &&
           exit_count + 8 < MOST_EXITS && block_count + 2 < MOST_BLOCKS;
}

const Block *cache_find(uint64_t address, Entry entry)
{
    for (uint32_t i = *bucket_of(address); i; i = blocks[i].next)
        if (blocks[i].address == address && (blocks[i].entry == entry || entry == BY_JUMP))
            return &blocks[i];
    return NULL;
}

uint32_t *cache_table_cell(const Block *block)
{
    uint32_t hash = 0;
    if (block->entry == BY_INDIRECT_JUMP)
        return &jump_table[block->address % TABLE_ENTRIES];
    /* Functions are aligned, so their low bits would crowd the table. */
    __asm__("crc32l %1, %0" : "+r"(hash) : "r"((uint32_t)block->address));
    return &call_table[hash % TABLE_ENTRIES];
}

static void add_exit(Exit exit)
{
    const Block *target = exit.kind == EXIT_JUMP   ? cache_find(exit.target, BY_JUMP)
                          : exit.kind == EXIT_CALL ? cache_find(exit.target, BY_CALL)
                                                   : NULL;
    exits[exit_count] = exit;
    if (target)
        cache_link(exit_count, target);
    else
        aim_out(exit_count);
    exit_count++;
}

const Block *cache_add_block(Block block, const Exit *its_exits, int count)
{
    uint32_t number = block_count;
    if (block.instructions > 0) {
        block.next = *bucket_of(block.address);
        *bucket_of(block.address) = number;
    }
    blocks[number] = block;
    atomic_store_explicit(&block_count, number + 1, memory_order_release);
    for (int i = 0; i < count; i++)
        add_exit(its_exits[i]);
    return &blocks[number];
}

const Block *cache_block_at(uint64_t place)
{
    if (place < CACHE_START || place >= STUBS_START)
        return NULL;
    uint32_t low = 1;
    for (uint32_t high = block_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(blocks[middle].start <= place ? &low : &high) = middle;
    }
    return &blocks[low];
}

const Exit *cache_exit(int number)
{
    return &exits[number];
}

void cache_prepare_link(int number)
{
    Exit *last = &exits[exit_count - 1];
    Exit *exit = &exits[number];
    if (threads_inside > 0 || exit->kind != EXIT_JUMP || !exit->site ||
        last->site + 4 != (uint64_t)cache_cursor)
        return;
    if (exit->has_twin && exit + 1 == last) {
        ((uint8_t *)(uint64_t)exit->site)[-1] ^= 1; /* the opposite condition */
        aim(exit->site, destination_of(last->site));
        last->site = exit->site;
    } else if (exit != last) {
        return;
    }
    exit->site = 0;
    cache_cursor -= JUMP_BYTES;
}

void cache_link(int number, const Block *target)
{
    if (exits[number].site)
        aim(exits[number].site,
            exits[number].kind == EXIT_CALL ? target->start : block_body(target));
}

CacheSizes cache_sizes(void)
{
    return (CacheSizes){(uint64_t)cache_cursor - CACHE_START, block_count, exit_count};
}

uint64_t cache_bytes(CacheSizes sizes)
{
    return sizes.code + sizes.blocks * sizeof *blocks + sizes.exits * (sizeof *exits + STUB_BYTES) +
           sizeof jump_table + sizeof call_table;
}

static bool transfer_all(long number, long file, CacheSizes sizes)
{
    return transfer(number, file, (void *)CACHE_START, sizes.code) &&
           transfer(number, file, blocks, sizes.blocks * sizeof *blocks) &&
           transfer(number, file, exits, sizes.exits * sizeof *exits) &&
           transfer(number, file, (void *)STUBS_START, (uint64_t)sizes.exits * STUB_BYTES) &&
           transfer(number, file, jump_table, sizeof jump_table) &&
           transfer(number, file, call_table, sizeof call_table);
}

bool cache_write(long file)
{
    return transfer_all(SYS_write, file, cache_sizes());
}

bool cache_read(long file, CacheSizes sizes)
{
    cache_flush();
    if (sizes.code > STUBS_START - CACHE_START || sizes.blocks > MOST_BLOCKS ||
        sizes.exits > MOST_EXITS || !transfer_all(SYS_read, file, sizes)) {
        empty();
        return false;
    }
    cache_cursor += sizes.code;
    block_count = sizes.blocks;
    exit_count = (int)sizes.exits;
    for (uint32_t i = 1; i < sizes.blocks; i++)
        if (blocks[i].instructions > 0)
            *bucket_of(blocks[i].address) = i;
    return true;
}

void cache_come_in(void)
{
    threads_inside++;
}

void cache_go_out(void)
{
    threads_inside--;
}

bool cache_is_idle(void)
{
    return threads_inside == 0;
}

void cache_forget_other_threads(void)
{
    threads_inside = 0;
}
