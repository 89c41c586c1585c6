/* The counter sources. Each runs a command and says what it and its passes cost. */
#pragma once

#include "probes/counters/reading.h"

typedef struct {
    Process process;     /* its environment must be set */
    const char *libexec; /* the probes' folder, by a path that LD_PRELOAD can hold */
    const char *scratch; /* a folder for the counter's files */
    guint repeat;        /* chooses the heap layout */
    bool has_probe;      /* the command calls the probe */
    struct Hooks *hooks; /* to put into it, with the probe; or NULL */
    guint rehearsals;    /* `exact` only: further repeats that a Python compiler may make itself */
    bool wants_passes;   /* read the counters at its pass boundaries */
    bool adds_events;    /* `time` only: also count cycles and misses, where a PMU does */
    const char *const *events; /* further PAPI events */
    /* For `exact`, an empty folder for profile_format.h's files; for `time`, a file of Samples. */
    const char *profile;
    const char *profile_pass; /* the pass to profile; NULL or "" for the whole run */
    const char *translations; /* `exact` only: a folder in which runs leave them for each other */
} Counting;

/* The domain of the error by which a source says that it cannot run a program faithfully. */
#define COUNTER_REFUSAL g_quark_from_static_string("passwatch-counter-refusal")

typedef struct {
    const char *name;
    /* Counts a known workload. The error says why that failed, and how to fix it. */
    bool (*check)(const char *libexec, const char *scratch, GError **error);
    /* Succeeds when the command ran, however it ended. */
    bool (*count)(const Counting *counting, Reading *reading, GError **error);
} CounterSource;

extern const CounterSource PAPI_SOURCE;
extern const CounterSource EXACT_SOURCE;
extern const CounterSource VALGRIND_SOURCE;
extern const CounterSource TIME_SOURCE;

/* Why the translator cannot run on this machine; NULL if it can. */
const char *exact_obstacle(void);

/* NULL for an unknown name. */
const CounterSource *counter_source_find(const char *name);

/* Runs the known workload, and fails unless `source` sees all its threads and processes. */
bool counter_check_workload(const CounterSource *source, const char *libexec, const char *scratch,
                            GError **error);

/* For the sources that count in software. */

/* They are slower than the compiler, and most of all at its start. */
double counter_stretch_timeout(double timeout, double slowdown);
/* How many bytes later the heap starts. It moves that of a static program too. */
guint counter_heap_shift(const Counting *counting);
/* Adds the total, and the rows for what `probed_on_others` and the passes leave of it. */
bool counter_add_totals(const Counting *counting, double on_main, double on_others,
                        double probed_on_others, Reading *reading, GError **error);
