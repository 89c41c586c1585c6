#include "probes/runtime/clock.h"
#include "probes/runtime/reader.h"

/* The thread's CPU time takes a system call, which costs more than many passes. Within this many
 * nanoseconds of the last one, the thread is taken to have run all the time. */
#define SHORT_WHILE 20000

static _Thread_local uint64_t wall_when_asked, cpu_when_asked, cpu_last;

int reader_open(const char *events)
{
    wall_when_asked = cpu_last = 0;
    return *events ? 2 : 0;
}

bool reader_read(uint64_t *counts)
{
    uint64_t wall = nanoseconds(CLOCK_MONOTONIC);
    if (wall - wall_when_asked > SHORT_WHILE) {
        cpu_when_asked = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        wall_when_asked = wall;
    }
    uint64_t cpu = cpu_when_asked + (wall - wall_when_asked);
    if (cpu > cpu_last)
        cpu_last = cpu;
    counts[0] = wall;
    counts[1] = cpu_last;
    return true;
}
