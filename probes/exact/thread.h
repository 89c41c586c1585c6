/* A thread of the program, with all that the translator keeps for it.
 *
 * gs points at `shadow`, so translated code reaches the fields before it with no free register.
 * Only the thread itself touches them, but for `next` and `is_used`, which the lock guards. */
#pragma once

#include "probes/exact/counts_format.h"
#include "probes/exact/kernel.h"
#include "probes/exact/signals.h"
#include "probes/exact/switch.h"

enum {
    TRAP_FLAG = 0x100,
    TRACE_ENTRIES = 1 << 10,
    MOST_PROFILED_BLOCKS = 1 << 23,
};

/* In a profiled run, written wherever the stack of calls may have changed. */
typedef struct {
    uint32_t block;         /* its tag, as profile.h describes */
    uint32_t stack_pointer; /* the low half */
    uint64_t caller;        /* the tag of a block that has just called or jumped, or 0 */
    uint64_t instructions;  /* since the entry before */
} TraceEntry;

/* How often each block ran. Its alignment lets the kernel move it by whole page tables. */
typedef struct {
    _Alignas(2 << 20) uint64_t of_block[MOST_PROFILED_BLOCKS];
} Runs;

/* What the program had when a visit began. */
typedef struct {
    Vectors vectors;
    char stack[256 << 10];
    uint64_t registers[REG_EFL + 1];
    uint64_t caller;
    uint32_t stretch;
    bool is_under_way;
} Visit;

typedef struct Thread {
    Runs runs;
    Runs parked_runs[2]; /* by whether they count, for the one of the two that is not in `runs` */
    char exec_space[16 << 20]; /* a vfork child would leak what it allocated */
    char stack[256 << 10];
    char signal_stack[128 << 10];
    Visit visit;
    TraceEntry trace[TRACE_ENTRIES];

    /* The program's, while the thread is outside the cache. REG_RIP is also where an indirect
     * branch leaves its target. */
    _Alignas(4096) uint64_t registers[REG_EFL + 1];
    uint64_t spill; /* a register that translated code has borrowed */
    uint64_t resume;
    uint64_t own_rsp;
    volatile uint64_t trap_flag; /* TRAP_FLAG while a signal is held */
    struct Thread *self;
    int32_t exit;
    uint32_t stretch; /* the low half of the start of the watched one that it was last in */
    uint64_t second_spill;
    int64_t trace_offset; /* counts up to 0, the trace's end */
    TraceEntry coming;    /* what the next entry will hold */

    struct Thread *next;
    bool is_used;
    bool is_borrowing;   /* a vfork child, in its parent's memory */
    unsigned generation; /* of the cache that the shadow stack points into */
    unsigned slot_number;
    SlotUse slot_use;
    ThreadSignals signals;
    struct CallStack *calls; /* for the profile */

    CountSlot slot;
    /* At the low half of each return address's place: where that return lands in the cache. */
    char shadow[];
} Thread;

#define GS(field) ((int32_t)(offsetof(Thread, field) - offsetof(Thread, shadow)))
#define SHADOW_BYTES ((1UL << 32) + 4096)

static inline Thread *this_thread(void)
{
    Thread *thread;
    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(GS_SELF));
    return thread;
}

static inline void thread_set_landing(Thread *thread, uint64_t stack_pointer, uint64_t landing)
{
    __builtin_memcpy(thread->shadow + (uint32_t)stack_pointer, &landing, sizeof landing);
}

extern Thread *threads;

Thread *thread_new(void);
/* Makes the calling thread this one, and runs the program from its registers. */
_Noreturn void thread_begin(Thread *thread);

/* The system calls. */
long thread_clone(Thread *thread, const uint64_t arguments[5]);
long thread_exit(Thread *thread, long number, long status);
