#include "reports/judge/watch.h"

#include <math.h>

/* For shifts of a sigma and more. Normal noise alone passes the limit at one point in 200. */
#define ALLOWED_SIGMAS 0.5
#define LIMIT_SIGMAS 6.0
/* A level that is off by this much of the threshold still shows a change of a whole one. */
#define ALLOWED_THRESHOLDS (1.0 / 3)
/* One outlier stays under the limit. */
#define CLIPPED_SIGMAS 4.0
/* For normal noise, from the median move between neighbours and from the mean deviation. */
#define MOVE_TO_SIGMA 1.048
#define DEVIATION_TO_SIGMA 1.253
/* Slow enough that a step trips the sums long before it passes for noise. */
#define SIGMA_MEMORY 64

enum {
    FEWEST_TO_SEARCH = 6, /* the detector finds nothing in fewer points */
    FEWEST_TO_TRUST = 8,  /* fewer say too little of the noise */
    REMEMBERED = 200,     /* what the detector weighs around one cut */
};

static void accumulate(Watch *watch, double value)
{
    double allowance = MAX(ALLOWED_SIGMAS * watch->sigma, ALLOWED_THRESHOLDS * watch->threshold);
    double farthest = CLIPPED_SIGMAS * watch->sigma + watch->threshold;
    double deviation = CLAMP(value - watch->level, -farthest, farthest);
    watch->rise = (float)MAX(watch->rise + deviation - allowance, 0);
    watch->fall = (float)MAX(watch->fall - deviation - allowance, 0);
}

Watch watch_start(const double *values, guint count, const ChangePoint *last, double threshold)
{
    Watch watch = {.threshold = (float)threshold, .points = MIN(count, FEWEST_TO_TRUST)};
    if (count < FEWEST_TO_TRUST)
        return watch;
    double moves[REMEMBERED];
    guint pairs = MIN(count - 1, REMEMBERED);
    for (guint i = 0; i < pairs; i++)
        moves[i] = fabs(values[count - 1 - i] - values[count - 2 - i]);
    watch.sigma = (float)(MOVE_TO_SIGMA * changepoints_median(moves, pairs));
    /* From the older half, since the newer may hold a change that is not yet certain. */
    guint recent = MIN(count - (last ? last->at : 0), REMEMBERED);
    watch.level = (float)changepoints_median(values + count - recent, (recent + 1) / 2);
    for (guint i = count - recent; i < count; i++)
        accumulate(&watch, values[i]);
    /* A young change may yet turn out to be a burst, or to be of another size. */
    watch.recheck = last && recent < SETTLING_POINTS ? recent : 0;
    /* A change that falls just short may yet count, once more points give its size. */
    double size = last ? fabs(last->after - last->before) : 0;
    watch.is_due = size > threshold / 2 && size < threshold && recent < REMEMBERED / 2;
    return watch;
}

void watch_add(Watch *watch, double value)
{
    if (watch->points < FEWEST_TO_TRUST) {
        watch->is_due |= ++watch->points >= FEWEST_TO_SEARCH;
        return;
    }
    accumulate(watch, value);
    watch->is_due |= watch->recheck == 1;
    watch->recheck -= watch->recheck > 0;
    double limit = LIMIT_SIGMAS * watch->sigma;
    bool overflows = !isfinite(watch->level + watch->sigma + watch->threshold);
    watch->is_due |= watch->rise > limit || watch->fall > limit || overflows;
    double deviation = MIN(fabs(value - watch->level), CLIPPED_SIGMAS * watch->sigma);
    watch->sigma += (float)((DEVIATION_TO_SIGMA * deviation - watch->sigma) / SIGMA_MEMORY);
}

bool watch_is_flat(const double *values, guint count, double threshold)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (guint i = 0; i < count; i++) {
        lowest = MIN(lowest, values[i]);
        highest = MAX(highest, values[i]);
    }
    return highest - lowest <= ALLOWED_THRESHOLDS * threshold;
}
