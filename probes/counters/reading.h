/* How one run of a command ended, and what it and its passes cost. */
#pragma once

#include "probes/process/process.h"

#define OUTSIDE_PASSES "(outside passes)"
#define OTHER_THREADS "(other threads)"

typedef struct {
    char *pass; /* "" for the whole process tree */
    char *metric;
    double value;
} Count;

typedef struct {
    Outcome outcome;
    GPtrArray *counts;   /* Count; a counter that was not read has none */
    GHashTable *parents; /* a pass to the pass that ran it, unless it ran at the top */
    char *running_pass;  /* the pass that was open when the command ended, or NULL */
    GPtrArray *doubted;  /* the passes that ended at an unknown time, so that their rows are off */
    GPtrArray
        *checkpoints;  /* Reading: the counts so far, before the first rehearsal and after each */
    GPtrArray *silent; /* the events that stayed at zero, and have no counts */
} Reading;

Reading *reading_new(void);
void reading_free(Reading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)
void reading_add(Reading *reading, const char *pass, const char *metric, double value);
/* The count, or NULL. */
Count *reading_find(const Reading *reading, const char *pass, const char *metric);
/* Adds to the count, which it makes if need be: a pass may run more than once. */
void reading_add_to(Reading *reading, const char *pass, const char *metric, double value);
/* Leaves the totals. */
void reading_drop_rows(Reading *reading);
/* The rehearsals and then the run itself, each as a Reading of a whole compile. */
GPtrArray *reading_split(const Reading *reading);
/* Adds the row for what `metric`'s total holds beyond all other rows. */
void reading_add_remainder(Reading *reading, const char *metric);
