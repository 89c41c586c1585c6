/* What is left of each change at the tip, from the world alone. The rules leave an engine some
 * freedom, so each amount has a least and a most. Amounts are in the unit of an edit's size. */
#pragma once

#include "tests/simulator/world.h"

/* What people have decided and been told, in terms of edits. */
typedef struct {
    Edits culprits;       /* have had a finding of their own */
    Edits accepted;       /* surely lie under an acceptance, up to `least_cost` */
    Edits maybe_accepted; /* these too, and perhaps others; none beyond `most_cost` */
    Edits accepted_drift;
    double least_cost[MOST_EDITS];
    double most_cost[MOST_EDITS];
} People;

typedef struct {
    double least;
    double most;
} Bounds;

/* One edit that made one case worse. */
typedef struct {
    Bounds left;
    double hidden_in_total; /* gains of other passes between the same two nights */
    double beside;          /* other rises that the case cannot tell from this one */
    Edits payers;           /* the gains that may have paid for it */
    bool is_clear;          /* nights have seen it, and nothing cancelled it */
    bool is_sharp;          /* and the case has figures on both sides of its commit */
} Entry;

typedef struct {
    const World *world;
    const People *people;
    int line[MOST_COMMITS]; /* the tip's first parents, oldest first */
    int length;
    int landed[MOST_EDITS]; /* the position on that line, or NONE */
    Edits all;              /* that have one */
    Entry entries[MOST_EDITS][CASES];
    Bounds excess[CASES][ROWS];    /* how far the row is above its lowest level */
    Bounds threshold[CASES][ROWS]; /* which moves with the total */
    bool is_current[CASES][ROWS];  /* a night has seen the row at the tip */
    Edits unclear[CASES];          /* rises and gains that are not clear */
} Truth;

/* Valid until the world or the people change. */
Truth *truth_new(const World *world, const People *people);

/* The standard deviation of one run, in one row or in a total. */
double truth_noise(const Truth *truth, int item, Row row, bool is_total);
/* From here on a change in one row, or in a total, has to be found. */
double truth_sure(const Truth *truth, int item, Row row, bool is_total);
/* Below this it must not be. */
double truth_possible(const Truth *truth, int item, Row row);
/* Those of the edits that raise the case, or with a negative sign lower it. */
Edits truth_signed(const Truth *truth, Edits edits, int item, int sign);

/* Whether an acceptance surely covers the edit's cost on the case, or may cover that much of it. */
bool truth_is_covered(const Truth *truth, int edit, int item);
bool truth_may_be_covered(const Truth *truth, int edit, double cost);
/* Whether the edit reverts a change that has had a finding. */
bool truth_reverts_culprit(const Truth *truth, int edit);

/* The edits that need an open finding for the sake of one of the cases. */
Edits truth_owed(const Truth *truth, guint cases);
/* Whether what is left of the edits may justify one. With `heeds_acceptance`, less those covered.
 */
bool truth_allow(const Truth *truth, Edits edits, guint cases, bool heeds_acceptance);
/* A case's drift in a metric, without the edits that are `spoken_for`. */
Bounds truth_drift(const Truth *truth, int item, Row metric, Edits spoken_for);
/* The edits that may be too small for a finding of their own on the case. */
Edits truth_small(const Truth *truth, int item);
