/* What the kernel says of the calling thread. */
#pragma once

#include "probes/runtime/clock.h"

#include <sys/resource.h>

typedef struct {
    int64_t wall, cpu; /* in nanoseconds */
    int64_t faults;
    int64_t waits;
    int64_t resident; /* the process's peak, in bytes */
} Usage;

/* `who` is RUSAGE_THREAD, or RUSAGE_SELF for the whole process. */
static inline Usage usage_of(int who)
{
    struct rusage used = {0};
    getrusage(who, &used);
    clockid_t clock = who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
    return (Usage){.cpu = (int64_t)nanoseconds(clock),
                   .wall = (int64_t)nanoseconds(CLOCK_MONOTONIC),
                   .faults = used.ru_minflt + used.ru_majflt,
                   .waits = used.ru_nvcsw,
                   .resident = used.ru_maxrss * 1024};
}

/* A thread that never gave up its core was only kept from it by others, which is not its cost. */
static inline int64_t usage_waiting(const Usage *from, const Usage *to)
{
    int64_t away = (to->wall - from->wall) - (to->cpu - from->cpu);
    return to->waits > from->waits && away > 0 ? away : 0;
}
