/* The events of one run under PAPI.
 *
 * PAPI accepts groups that the kernel never schedules, and a virtual PMU may count wrongly. So each
 * group starts with the instructions, and is used only once it has counted a known loop. */
#pragma once

#include "probes/counters/pmu.h"
#include "probes/runtime/tally.h"

#define MISCOUNT g_quark_from_static_string("passwatch-miscount")
/* The domain of an error after which another run may well be counted. */
#define LOST_TIME g_quark_from_static_string("passwatch-lost-time")

typedef struct {
    const char *metric;
    const char *names[4]; /* tried in turn: a hybrid has no presets, nor has a forced PMU */
    bool is_optional;
} Event;

typedef struct {
    int set;
    guint size;
    guint first;      /* the events before it are not reported: an earlier group had them */
    bool leaves_room; /* for one more counter beside it */
    const char *names[TALLY_EVENTS + 1];
    const char *metrics[TALLY_EVENTS + 1];
    Clocks clocks;
} Group;

/* Events: the usual ones, and then those that `names` has. */
GArray *events_new(const char *const *names);
/* Takes the events that fit out of `waiting`, and the optional ones that fit no group. */
bool group_fill(Group *group, GArray *waiting, GError **error);
/* A Process's `prepare`. It also keeps the child on the cores that can count. */
bool group_start(pid_t child, gpointer group, GError **error);
/* Reads the counts, unless `counts` is NULL, and lets the counters go. */
bool group_finish(Group *group, long long *counts, GError **error);
