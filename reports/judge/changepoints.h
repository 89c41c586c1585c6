/* Finds the lasting changes of level in a history that cannot be measured again. */
#pragma once

#include <glib.h>

typedef struct {
    guint at;      /* the position of the first point after the change */
    double before; /* the median of the points that lead up to it */
    double after;  /* the median of the points that follow it */
} ChangePoint;

/* The ChangePoints of finite `values`, in order of position. Takes O(count log count) time. */
GArray *changepoints_find(const double *values, guint count);
/* The standard deviation of one of two or more values, steps and outliers apart. */
double changepoints_noise(const double *values, guint count);
/* The least rise or fall that this noise does not explain. */
double changepoints_least_ramp(const double *values, guint count);
/* Of at least one value. The repeats of a revision make one point by their median. */
double changepoints_median(const double *values, guint count);
