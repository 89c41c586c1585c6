/* One unit's size along the pipeline, at two revisions whose passes need not be the same. */
#pragma once

#include "reports/causes/courses.h"

/* Just after a run of a pass. A revision without that run keeps the size that it had. */
typedef struct {
    const PassPair *pass;
    double cost[2];
    double size[2][MOST_MEASURES];
} TrackPoint;

/* The runs of `watched`, and of all passes that change the unit's size, after a first point of no
 * size and no pass. */
GArray *track_new(const Courses *courses, guint unit, const PassPair *watched);
const TrackPoint *track_at(const GArray *track, guint index);
/* The logarithm of the ratio of the two sizes there. */
double track_excess(const GArray *track, guint index, guint measure);
/* How much of that came with the point's own pass. */
double track_jump(const GArray *track, guint index, guint measure);
