/* Says, from one new point and a few numbers, whether a series is worth a search for change points.
 *
 * It is Page's cumulative sum, set to speak up before the detector would. So judging a run reads
 * the history of the few series that moved, and of no others. */
#pragma once

#include "reports/judge/changepoints.h"

#include <stdbool.h>

enum {
    SETTLING_POINTS = 24 /* twice the detector's longest burst */
};

/* Zeros stand for a series without points. It is stored as it lies in memory. */
typedef struct {
    double first_level; /* of the whole history, from which drift counts */
    float level;
    float sigma;
    float threshold;
    float rise; /* the sums of what the points lay above and below the level */
    float fall;
    guint8 points;  /* counted only while they are few */
    guint8 recheck; /* points until it is searched again, however they lie; 0 for never */
    guint16 is_due; /* the series is to be searched */
} Watch;

/* After a search of `values`. `last` is the last change that it found, or NULL, and `threshold` is
 * the smallest that counts. */
Watch watch_start(const double *values, guint count, const ChangePoint *last, double threshold);
void watch_add(Watch *watch, double value);
/* Whether the values lie too close together for any change to count. */
bool watch_is_flat(const double *values, guint count, double threshold);
