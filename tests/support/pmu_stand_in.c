/* Preloaded on a machine without a PMU. It turns each request for a hardware event into one for the
 * task clock, so that PAPI's real code runs and "instructions" are nanoseconds. Like hardware it
 * has few counters: a group takes three events.
 *
 * No clock could count the known loop, so that answer is made up: PMU_PERCENT of the right one, by
 * default 100. With PMU_WATCHDOG a full group is accepted but never scheduled. While the file that
 * PMU_STALL names exists, a group loses half its time; reading the group's clock removes it. */
#include "probes/counters/known_loop.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

enum {
    COUNTERS = 3,
    DESCRIPTORS = 1024,
};

static struct {
    bool is_counter;
    bool is_clock_of_group;
    bool counts_known_loop;
    int leader;
    int group_size; /* of a leader */
} opened[DESCRIPTORS];

/* PAPI turns itself off on a processor that it does not know, so it is shown one that it does. */
__attribute__((constructor)) static void name_processor(void)
{
    setenv("LIBPFM_FORCE_PMU", "amd64_fam17h_zen2", 0);
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "syscall");
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number != SYS_perf_event_open)
        return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);

    struct perf_event_attr event = *(struct perf_event_attr *)first;
    int leader = (int)rest[2];
    bool is_hardware = event.type != PERF_TYPE_SOFTWARE;
    if (is_hardware && leader >= 0 && opened[leader].group_size >= COUNTERS) {
        errno = EINVAL;
        return -1;
    }
    if (is_hardware) {
        event.type = PERF_TYPE_SOFTWARE;
        event.config = PERF_COUNT_SW_TASK_CLOCK;
    }
    long descriptor = real(number, &event, rest[0], rest[1], rest[2], rest[3]);
    if (descriptor >= 0)
        opened[descriptor].is_clock_of_group = !is_hardware && leader >= 0;
    if (descriptor < 0 || !is_hardware)
        return descriptor;
    opened[descriptor].is_counter = true;
    opened[descriptor].counts_known_loop =
        (pid_t)rest[0] == 0 && strcmp(program_invocation_short_name, "passwatch-measure") == 0;
    opened[descriptor].leader = leader >= 0 ? leader : (int)descriptor;
    opened[descriptor].group_size = 0;
    opened[opened[descriptor].leader].group_size++;
    return descriptor;
}

int close(int descriptor)
{
    if (descriptor >= 0 && descriptor < DESCRIPTORS)
        opened[descriptor].is_counter = opened[descriptor].is_clock_of_group = false;
    return (int)syscall(SYS_close, descriptor);
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    ssize_t got = syscall(SYS_read, descriptor, buffer, size);
    if (got <= 0 || descriptor >= DESCRIPTORS)
        return got;
    const char *stall = opened[descriptor].is_clock_of_group ? getenv("PMU_STALL") : NULL;
    if (stall && remove(stall) == 0)
        *(uint64_t *)buffer /= 2;
    if (!opened[descriptor].is_counter)
        return got;
    if (got > (ssize_t)sizeof(uint64_t))
        buffer = (uint64_t *)buffer + 1; /* a whole group, after its size */
    const char *percent = getenv("PMU_PERCENT");
    uint64_t loop = KNOWN_LOOP_INSTRUCTIONS / 100 * (percent ? strtoul(percent, NULL, 10) : 100);
    if (getenv("PMU_WATCHDOG") && opened[opened[descriptor].leader].group_size == COUNTERS)
        memset(buffer, 0, sizeof loop);
    else if (opened[descriptor].counts_known_loop)
        memcpy(buffer, &loop, sizeof loop);
    return got;
}
