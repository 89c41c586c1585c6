/* Follows how much of an imported series' level its steps explain. The rest is drift: small
 * steps and ramps, which count once they add up.
 *
 * Each point is judged by those before it alone, so later results do not move what was found. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    LEVEL_POINTS = 25 /* the fewest whose median no burst can move */
};

typedef struct {
    const char *metric;
    double explained; /* the level that the steps so far lead to */
    bool may_drift;   /* otherwise small steps can only give back a loss */
    GArray *unpaid;   /* the losses that are not given back, oldest first */
} Ramps;

Ramps ramps_start(const char *metric, double level, bool may_drift);
void ramps_clear(Ramps *ramps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ramps, ramps_clear)

/* Enters the series' next step. */
void ramps_enter(Ramps *ramps, double before, double after, double threshold);
/* Moves all its levels, for a change that a step of another series explains. */
void ramps_shift(Ramps *ramps, double delta);
/* How far `level` can move before it counts. */
double ramps_room(const Ramps *ramps, double level);
/* The first of the points from `from` up to `to` at which drift counts, and the `level` there; or
 * `to`. No step that counts lies between the first of `values` and `to`. */
guint ramps_find(const Ramps *ramps, const double *values, guint from, guint to, double *level);
