/* The counters of a native run: wall time, CPU time, page faults, and growth of the peak. */
#include "probes/runtime/heap.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/usage.h"

#include <sys/single_threaded.h>
#include <unistd.h>

/* Asking the kernel costs more than many passes. Within this many nanoseconds of the last time, the
 * thread is taken to have run all the while. */
#define SHORT_WHILE 20000

static atomic_bool has_passes_off_main;
static _Thread_local struct {
    Usage own;
    Usage helpers;
    int64_t cpu; /* as last read */
    int64_t waiting;
    int64_t growth;
} thread;

int reader_open(const char *events)
{
    if (gettid() != getpid())
        has_passes_off_main = true;
    thread = (__typeof__(thread)){0};
    return *events ? 4 : 0;
}

/* Threads without passes of their own work for the main thread's. */
static void ask_kernel(void)
{
    bool has_helpers = !__libc_single_threaded && !has_passes_off_main;
    Usage all = has_helpers ? usage_of(RUSAGE_SELF) : (Usage){0};
    Usage own = usage_of(RUSAGE_THREAD);
    if (all.cpu - own.cpu > thread.helpers.cpu)
        thread.helpers.cpu = all.cpu - own.cpu;
    if (all.faults - own.faults > thread.helpers.faults)
        thread.helpers.faults = all.faults - own.faults;
    thread.waiting += usage_waiting(&thread.own, &own);
    thread.growth += heap_claim_growth(own.resident);
    thread.own = own;
}

bool reader_read(uint64_t *counts)
{
    heap_settle();
    int64_t since = (int64_t)nanoseconds(CLOCK_MONOTONIC) - thread.own.wall;
    if (since > SHORT_WHILE) {
        ask_kernel();
        since = 0;
    }
    if (thread.own.cpu + since > thread.cpu)
        thread.cpu = thread.own.cpu + since;
    counts[0] = thread.cpu + thread.waiting;
    counts[1] = thread.cpu + thread.helpers.cpu;
    counts[2] = thread.own.faults + thread.helpers.faults;
    counts[3] = thread.growth;
    return true;
}
