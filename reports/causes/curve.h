/* One unit's size along the pipeline, at two revisions whose passes need not be the same. */
#pragma once

#include "reports/causes/courses.h"

/* Just after a run of a pass. A revision without that run keeps the size that it had. */
typedef struct {
    const PassPair *pass;
    double cost[2];
    double size[2][MOST_MEASURES];
} CurvePoint;

/* The runs of `watched`, and of all passes that change the unit's size, after a first point of no
 * size and no pass. */
GArray *curve_new(const Courses *courses, guint unit, const PassPair *watched);
const CurvePoint *curve_at(const GArray *curve, guint index);
/* The logarithm of the ratio of the two sizes there. */
double curve_excess(const GArray *curve, guint index, guint measure);
/* How much of that came with the point's own pass. */
double curve_jump(const GArray *curve, guint index, guint measure);
