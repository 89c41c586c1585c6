#include "probes/counters/counter.h"

#define START_UP_ALLOWED 60

bool counter_check_workload(const CounterSource *source, const char *libexec, const char *scratch,
                            GError **error)
{
    g_autofree char *workload = g_build_filename(libexec, "passwatch-workload", NULL);
    g_auto(GStrv) environment = g_get_environ();
    Counting counting = {
        .process = {.argv = (const char *[]){workload, NULL},
                    .environment = (const char *const *)environment,
                    .timeout = 60},
        .libexec = libexec,
        .scratch = scratch,
        .has_probe = true,
        .wants_passes = true,
    };
    g_autoptr(Reading) reading = reading_new();
    if (!source->count(&counting, reading, error))
        return false;
    if (!outcome_succeeded(&reading->outcome)) {
        g_autofree char *description = outcome_describe(&reading->outcome);
        return probes_fail(error, "the known workload %s", description);
    }
    /* It does the same work in three places, so a total that misses two holds just one share. */
    const Count *total = reading_find(reading, "", "instructions");
    double share = G_MAXDOUBLE;
    for (const char *const *place = (const char *[]){"main", "thread", "child", NULL}; *place;
         place++) {
        const Count *count = reading_find(reading, *place, "instructions");
        share = count ? MIN(share, count->value) : 0;
    }
    if (!total || share == 0 || total->value < 1.5 * share)
        return probes_fail(error, "it misses the threads and children of a known workload");
    return true;
}

double counter_stretch_timeout(double timeout, double slowdown)
{
    return timeout * slowdown + START_UP_ALLOWED;
}

guint counter_heap_shift(const Counting *counting)
{
    return counting->repeat * 1616 % 4096;
}

bool counter_add_totals(const Counting *counting, double on_main, double on_others,
                        double probed_on_others, Reading *reading, GError **error)
{
    if (on_main == 0)
        return probes_fail(error, "the counter reported nothing");
    reading_add(reading, "", "instructions", on_main + on_others);
    if (!counting->wants_passes)
        return true;
    if (on_others > 0)
        reading_add(reading, OTHER_THREADS, "instructions", MAX(on_others - probed_on_others, 0));
    reading_add_remainder(reading, "instructions");
    return true;
}
