/* Runs a command with a tally for its passes, and reads the tally afterwards. */
#pragma once

#include "probes/counters/counter.h"
#include "probes/runtime/tally.h"

typedef struct {
    const char *runtime;        /* which passwatch-NAME.so to preload */
    const char *const *events;  /* for the runtime's reader */
    const char *const *metrics; /* the name of each counter that it reads */
    double unit;                /* of one step of those counters */
    double on_other_threads;    /* out: the first counter, over passes off the main thread */
    /* Adds to the tally what the compiler's threads could not, before it is read; or NULL. */
    void (*complete)(Tally *tally, const void *data);
    /* Adds the totals so far. Only with it can there be rehearsals. */
    void (*add_totals)(const Counting *counting, const void *data, double on_other_threads,
                       Reading *reading);
    const void *data;
} Probe;

/* Runs `process` in place of the counting's own. Without a probe there is no tally. */
bool probed_run(const Counting *counting, Process process, Probe *probe, Reading *reading,
                GError **error);
/* The same for `counting`'s own process, with PAPI's usual events added to the totals. Whatever
 * goes wrong with those only leaves them out. */
bool papi_run_beside(const Counting *counting, Probe *probe, Reading *reading, GError **error);
