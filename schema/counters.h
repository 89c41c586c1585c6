/* The counter sources, by the names that configs and results give them. probes/counters/ has the
 * code that reads each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PAPI_COUNTERS "papi"
#define EXACT_COUNTERS "exact"
#define TIME_COUNTERS "time"
/* What counts a program that the exact counter refuses, unless `auto` has a PMU for that. */
#define FALLBACK_COUNTERS "valgrind"
/* In a config: the exact counter where its translator runs, and otherwise PAPI if that works. */
#define AUTO_COUNTERS "auto"

/* Both are false for a name that is not ours, as in another tool's results. */
bool counters_count_instructions(const char *name);
/* Whether it counts in software, so that load cannot disturb its counts. */
bool counters_are_exact(const char *name);

/* For an exact case, by its `adds_events`. */
const char *counters_fallback(bool adds_events);
/* As a sentence names it. */
const char *counters_title(const char *name);

/* What a pipeline's `counters` may be. */
GStrv counters_choices(void);
