/* Runs the real jobs in a world, and holds what they say against what is true there. */
#pragma once

#include "tests/simulator/product.h"
#include "tests/simulator/truth.h"

typedef enum {
    FAULT_NONE,
    FAULT_MISSED,
    FAULT_FALSE_ALARM,
    FAULT_TWICE,
    FAULT_COMMIT,
    FAULT_PASS,
    FAULT_FIGURE,
    FAULT_FIX,
    FAULT_DRIFT,
    FAULT_ACCEPTANCE,
    FAULT_ALERT,
    FAULT_COLOUR,
    FAULT_GATE,
    FAULT_UNCOMPARED,
    FAULT_JOB,
    FAULT_DIED,
    FAULTS,
} Fault;

extern const char *const FAULT_NAMES[];

typedef struct {
    Fault fault; /* the first */
    char why[200];
    int builds;
} Score;

/* A case as the last night that ran it knew it. */
typedef struct {
    int commit; /* NONE before the first */
    int name;
    int definition;
} Past;

typedef struct {
    World world;
    People people;
    Score score;
    bool tells; /* prints the story */
    Past past[CASES];
    int last_night;
    Edits standing;      /* have had a proven open finding, and needed one ever since */
    GHashTable *alerted; /* a finding's id -> its last alert, with the range at that time */
} Trial;

G_GNUC_PRINTF(2, 3) void trial_tell(const Trial *trial, const char *format, ...);
/* Records the fault unless the claim holds. */
G_GNUC_PRINTF(4, 5) void expect(Trial *trial, bool holds, Fault fault, const char *format, ...);

/* After an edit of the config. A case that is both renamed and edited is a new one. */
void trial_note_config(Trial *trial);
/* Judges a commit of the branch, in one pipeline or, with NONE, in all. */
void trial_night(Trial *trial, int commit, int pipeline);
/* Lets the daemon go on with what the budget cut short. */
void trial_idle(Trial *trial);
/* With `accepts`, accepts what the gate found. */
void trial_gate(Trial *trial, int base, int head, bool accepts);
/* Accepts the open finding of the named change, or with "drift" the drift. */
void trial_accept(Trial *trial, const char *name);
/* Imports the results of a commit, from one machine for each model. */
void trial_import(Trial *trial, int commit);
/* Lets passwatch catch up, and checks its findings for the last time. */
void trial_conclude(Trial *trial);
