/* The account: a file in which all processes of a native run enter their memory. Like the
 * tally, it starts as all zeros and needs no lock. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define ACCOUNT_VARIABLE "PASSWATCH_ACCOUNT" /* the file's path */

enum {
    ACCOUNT_OWNERS = 1 << 15,
    STACK_DEPTH = 64,
    STACK_MODULES = 1 << 10,
    STACK_MODULE_SHIFT = 48,
    STACK_TEXT_BYTES = 1 << 12,
};

/* The bytes of one owner, which is a row of the tally or, in a profile, a stack. All but the first
 * figure are reckoned from a sample of the blocks. */
typedef struct {
    _Atomic int64_t allocated; /* always by row */
    _Atomic int64_t sampled;
    _Atomic int64_t passing; /* freed by the pass that allocated them */
    _Atomic int64_t raised;  /* by which its allocations raised the heap's peak */
    _Atomic int64_t live;
    _Atomic int64_t live_at_peak; /* at that peak, which has the number `peak` */
    _Atomic int64_t peak;
} Holding;

typedef struct {
    _Atomic int64_t allocated;
    _Atomic int64_t highest;
    _Atomic int64_t peaks;    /* how often `highest` has risen */
    _Atomic int64_t resident; /* the largest process, as far as that is charged */
    Holding holdings[ACCOUNT_OWNERS];
} Account;

/* A holding that has not changed since the last peak still is as it was then. */
static inline int64_t account_held_at_peak(const Account *account, const Holding *holding)
{
    return holding->peak == account->peaks ? holding->live_at_peak : holding->live;
}

typedef struct {
    _Atomic uint64_t hash;        /* 0 while it is free */
    uint64_t frames[STACK_DEPTH]; /* innermost first, up to a 0: a module's number, an address */
    _Atomic int64_t cpu;          /* these three in nanoseconds */
    _Atomic int64_t kernel;
    _Atomic int64_t waiting;
    _Atomic int64_t faults;
} SampledStack;

typedef struct {
    _Atomic uint64_t hash;
    char path[STACK_TEXT_BYTES];
} SampledModule;

/* What takes the account's place in a profiled run. */
typedef struct {
    Account account;
    char pass[STACK_TEXT_BYTES];          /* empty for the whole run */
    uint32_t is_of_heap;                  /* or else of the clock */
    SampledModule modules[STACK_MODULES]; /* the first is generated code */
    SampledStack stacks[ACCOUNT_OWNERS];  /* the first takes what is not wanted, or has no place */
} Samples;
