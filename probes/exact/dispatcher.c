#include "probes/exact/dispatcher.h"

#include "probes/exact/addresses.h"
#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/syscalls.h"
#include "probes/exact/translator.h"
#include "probes/exact/visits.h"

#include <cpuid.h>
#include <sys/mman.h>

#define VSYSCALL_PAGE 0xffffffffff600000
/* Each new version of a block is reached through all the old ones. */
#define CHANGES_BETWEEN_FLUSHES 1024

/* How a thread came to its next block. */
typedef struct {
    Entry entry;
    int exit; /* the one to link, if not negative */
    bool has_changed;
} Arrival;

static const Arrival UNLINKED = {BY_JUMP, -1, false};

static const Block *find_block(const Thread *thread, Arrival arrival, Operation *obstacle)
{
    static unsigned changes;
    if (!cache_has_room() || (arrival.has_changed && ++changes % CHANGES_BETWEEN_FLUSHES == 0))
        cache_flush();
    uint64_t address = thread->registers[REG_RIP];
    bool links = arrival.exit >= 0 && thread->generation == cache_generation;
    const Block *block = arrival.has_changed ? NULL : cache_find(address, arrival.entry);
    if (!block) {
        block = translate(address, arrival.entry, links ? arrival.exit : -1, obstacle);
        /* Only now, with the code after its calls, may other threads find it. */
        if (block && (block->entry == BY_INDIRECT_JUMP || block->entry == BY_INDIRECT_CALL))
            *(volatile uint32_t *)cache_table_cell(block) = block->start;
    }
    if (block && links)
        cache_link(arrival.exit, block);
    return block;
}

static void meet_obstacle(Thread *thread, Operation obstacle)
{
    if (obstacle == OP_USES_GS)
        refuse("the program uses the gs register");
    if (obstacle == OP_FOREIGN)
        refuse("the program has an instruction that the translator does not know or cannot move");
    uint64_t address = thread->registers[REG_RIP];
    const Region *region = regions_find(address);
    if (region && region->protection & PROT_EXEC)
        region = regions_find(address = region->end);
    if (page_down(address) == VSYSCALL_PAGE ||
        (!region && kernel(SYS_msync, page_down(address), PAGE, MS_ASYNC) == 0))
        refuse("the program runs code that it did not map");
    signals_raise(thread, SIGSEGV, region ? SEGV_ACCERR : SEGV_MAPERR, address);
}

/* Gives false if the next instruction faults. */
static bool come_in(Thread *thread, Arrival arrival)
{
    Operation obstacle;
    lock();
    const Block *block = find_block(thread, arrival, &obstacle);
    if (block) {
        thread->resume = block_body(block);
        cache_come_in();
    } else {
        meet_obstacle(thread, obstacle);
    }
    bool is_stale = thread->generation != cache_generation;
    thread->generation = cache_generation;
    unlock();
    if (is_stale)
        kernel(SYS_madvise, thread->shadow, SHADOW_BYTES, MADV_DONTNEED);
    return block;
}

/* The real processor, but that it does not advertise fast `rep movsb`. The C library then copies
 * with loops, whose counts are closer to what they cost. */
static void answer_cpuid(uint64_t *registers)
{
    enum {
        EXTENDED_FEATURES = 7,
        ERMS = 1 << 9,
        FSRM = 1 << 4
    };
    uint32_t leaf = registers[REG_RAX];
    uint32_t part = registers[REG_RCX];
    uint32_t eax, ebx, ecx, edx;
    __cpuid_count(leaf, part, eax, ebx, ecx, edx);
    bool hides = leaf == EXTENDED_FEATURES && part == 0;
    registers[REG_RAX] = eax;
    registers[REG_RBX] = hides ? ebx & ~ERMS : ebx;
    registers[REG_RCX] = ecx;
    registers[REG_RDX] = hides ? edx & ~FSRM : edx;
}

/* What a called block starts with. */
static void finish_call(Thread *thread)
{
    uint64_t landing = *(const uint64_t *)thread->registers[REG_RSP];
    thread->registers[REG_RSP] += sizeof landing;
    thread_set_landing(thread, thread->registers[REG_RSP], landing);
}

static Arrival go_out(Thread *thread)
{
    int number = thread->exit;
    Exit exit = {.target = thread->registers[REG_RIP],
                 .kind = number == LEFT_AT_CALL   ? EXIT_CALL
                         : number == LEFT_AT_JUMP ? EXIT_JUMP
                                                  : EXIT_SIGNAL};
    if (number >= 0)
        exit = *cache_exit(number);
    cache_go_out();
    thread->registers[REG_RIP] = exit.target;
    switch ((ExitKind)exit.kind) {
    case EXIT_JUMP:
        return (Arrival){number < 0 ? BY_INDIRECT_JUMP : BY_JUMP, number, false};
    case EXIT_CALL:
        finish_call(thread);
        return (Arrival){number < 0 ? BY_INDIRECT_CALL : BY_CALL, number, false};
    case EXIT_CHANGED:
        return (Arrival){BY_JUMP, number, true};
    case EXIT_SYSCALL:
        profile_catch_up(thread);
        syscalls_make(thread);
        break;
    case EXIT_CPUID:
        answer_cpuid(thread->registers);
        break;
    case EXIT_BREAKPOINT:
        signals_raise(thread, SIGTRAP, SI_KERNEL, 0);
        break;
    case EXIT_TRACE_FULL:
        visits_sample(thread, profile_catch_up(thread));
        break;
    case EXIT_VISIT:
        visits_begin(thread);
        break;
    case EXIT_SIGNAL:
        break;
    }
    return UNLINKED;
}

void dispatch(Thread *thread)
{
    for (Arrival arrival = UNLINKED;;) {
        while (thread->trap_flag) {
            signals_deliver(thread);
            arrival = UNLINKED;
        }
        if (come_in(thread, arrival)) {
            enter_cache();
            arrival = go_out(thread);
        }
    }
}
