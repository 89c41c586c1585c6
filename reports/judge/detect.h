/* The detector on a CSV history, with no store. */
#pragma once

#include "schema/formats/direction.h"
#include "schema/formats/timeline.h"

typedef struct {
    char *series;
    const char *metric;
    const TimelineRevision *revision;
    double before;
    double after;
    double fraction; /* infinite for a change from 0 */
    const char *model;
    double loss; /* the same, but positive for the worse */
} Detected;

/* Detected changes, worst first. They borrow from `timeline`. */
GArray *detect_changes(const Timeline *timeline, Directions *directions, GError **error);
