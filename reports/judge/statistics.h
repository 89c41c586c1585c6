/* The difference between two small samples. */
#pragma once

#include <glib.h>

/* Intervals are 99%. */
#define INTERVAL_ALPHA 0.01

typedef struct {
    double before;
    double after;
    double standard_error; /* of after - before */
    int degrees;           /* of freedom; 0 when the samples say nothing of their noise */
    double squares;        /* of the deviations, summed */
    double weight;         /* the standard error squared, over the variance */
} Difference;

/* What other samples of the same series say of its spread. Start with zeros. */
typedef struct {
    double squares;
    int degrees;
} Noise;

/* Student's two-sample comparison. With `trims`, samples of ten and more lose a fifth at each end
 * (Yuen's test), since one stall can outweigh all other timings. NULL stands for zeros. */
Difference statistics_difference(const GArray *before, const GArray *after, gboolean trims);
void statistics_add_noise(Noise *noise, const GArray *sample);
/* Estimates the variance from `noise` too, unless the difference's own is clearly the larger. */
void statistics_pool(Difference *difference, Noise noise);
/* Mann and Whitney's test: by how many standard deviations `after` outranks `before`. */
double statistics_rank_score(const GArray *before, const GArray *after);
/* The t that Student's distribution exceeds in size with probability `alpha`. */
double statistics_critical_t(double alpha, int degrees);
/* For sorting doubles. */
int statistics_ascending(const void *left, const void *right);
