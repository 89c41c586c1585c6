/* Follows how much of an imported series' level its evidence explains. The rest is drift: small
 * steps and ramps, which count once they add up.
 *
 * Each point is judged by those before it alone, so later results do not move what was found. */
#pragma once

#include "schema/evidence.h"

enum {
    LEVEL_POINTS = 25 /* the fewest whose median no burst can move */
};

typedef struct {
    const char *metric;
    double explained; /* the level that the evidence so far leads to */
    bool may_drift;   /* otherwise small steps can only give back a loss */
    GArray *unpaid;   /* Change without texts: the losses that are not given back, oldest first */
} Balance;

Balance balance_start(const char *metric, double level, bool may_drift);
void balance_clear(Balance *balance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Balance, balance_clear)

/* Enters the row of the series' next evidence. */
void balance_enter(Balance *balance, const Change *row);
/* Moves all its levels, for a change that the evidence of another series explains. */
void balance_shift(Balance *balance, double delta);
/* How far `level` can move before it counts. */
double balance_room(const Balance *balance, double level);
/* The first of the points from `from` up to `to` at which drift counts, and the `level` there; or
 * `to`. No step that counts lies between the first of `values` and `to`. */
guint balance_find_drift(const Balance *balance, const double *values, guint from, guint to,
                         double *level);
