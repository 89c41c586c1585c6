/* The native run: wall time, CPU time and peak memory. */
#include "probes/counters/probed.h"
#include "probes/process/supervise.h"

static bool count(const Counting *counting, Reading *reading, GError **error)
{
    static const char *const CLOCKS[] = {"wall_time", "cpu_time", NULL};
    static const char *const NONE[] = {NULL};
    const char *const *read = counting->wants_passes ? CLOCKS : NONE;
    Probe probe = {.runtime = "time", .events = read, .metrics = read, .unit = 1e-9};
    if (counting->adds_events ? !papi_run_beside(counting, &probe, reading, error)
                              : !probed_run(counting, counting->process, &probe, reading, error))
        return false;
    Usage orphans = supervise_sweep();
    reading->outcome.cpu_time += orphans.cpu_time;
    reading->outcome.peak_memory = MAX(reading->outcome.peak_memory, orphans.peak_memory);
    reading_add(reading, "", "wall_time", reading->outcome.wall_time);
    reading_add(reading, "", "cpu_time", reading->outcome.cpu_time);
    reading_add(reading, "", "peak_memory", reading->outcome.peak_memory);
    for (guint i = 0; read[i]; i++)
        reading_add_remainder(reading, read[i]);
    return true;
}

const CounterSource TIME_SOURCE = {.name = "time", .count = count};
