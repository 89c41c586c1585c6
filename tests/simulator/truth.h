/* Runs the real jobs in a world, and holds what they say against what is true there. */
#pragma once

#include "schema/finding.h"
#include "tests/simulator/world.h"

typedef struct {
    World world;
    FindingOrigin origin; /* of the findings that are checked */
    Edits accepted;
    /* Of each, as it was accepted: the largest rise of its pass, and the edits to models so far. */
    double accepted_rise[MOST_EDITS];
    int accepted_models[MOST_EDITS];
    Edits told;     /* that people have been alerted of, and that have stood since */
    GString *story; /* what happened, for a failure's report */
    char *fault;    /* the first; NULL while all is right */
} Trial;

G_GNUC_PRINTF(2, 3) void trial_tell(Trial *trial, const char *format, ...);
/* The regressions at a commit that nobody has accepted. */
Edits trial_regressions(const Trial *trial, int commit);

/* Judges a commit of the branch; with a `pipeline`, only that one. Checks the verdict. */
void trial_night(Trial *trial, int commit, char *pipeline);
/* Checks the gate's verdict, and with `accepts` accepts what it found. */
void trial_gate(Trial *trial, int base, int head, bool accepts);
/* Accepts the open finding at `choice`, modulo their number. */
void trial_accept(Trial *trial, guint choice);
/* Imports the results of a commit on a machine. */
void trial_import(Trial *trial, int commit, int machine);
/* Lets the daemon catch up, and checks that exactly the true findings are open. */
void trial_conclude(Trial *trial);
