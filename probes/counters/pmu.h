/* What PAPI does not say of Linux's counters: on which cores they work, and whether they ran. */
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

/* A cpu_set_t for each kind of core that this process may use, the fastest kind first. Each kind
 * has a PMU of its own, and work on another goes uncounted. Empty where all cores are alike. */
GArray *pmu_core_kinds(void);
bool pmu_counts_instructions(void);
/* Keeps a counter from this process's other events until the descriptor is closed; or -1. */
int pmu_take_counter(void);

/* Two clocks on a process and its descendants. One runs only while their counters do. */
typedef struct {
    int counted, whole;
} Clocks;

/* For the one group of counters that this process has open. */
bool clocks_start(Clocks *clocks, pid_t process, GError **error);
/* The share of their time in which the counters stood still. */
double clocks_lost_share(const Clocks *clocks);
void clocks_close(Clocks *clocks);
