#include "reports/judge/ramps.h"

#include "reports/judge/changepoints.h"
#include "reports/judge/step.h"
#include "schema/metric.h"

#include <math.h>

/* In thresholds. A level that is back this nearly leaves less owed than the books forgive. */
#define BACK_WITHIN 0.5

enum {
    GAIN_THRESHOLDS = 12, /* a shallower dip is wandering, and its end is no regression */
    NOISE_POINTS = 100,   /* as many as judge one side of a step */
    NOISE_MEMORY = 300,   /* points for which a noise far above the drift is not weighed again */
};

typedef struct {
    double before;
    double threshold;
} Loss;

Ramps ramps_start(const char *metric, double level, bool may_drift)
{
    return (Ramps){metric, level, may_drift, g_array_new(FALSE, FALSE, sizeof(Loss))};
}

void ramps_clear(Ramps *ramps)
{
    g_array_unref(ramps->unpaid);
}

static const Loss *last_unpaid(const Ramps *ramps)
{
    return ramps->unpaid->len > 0 ? &g_array_index(ramps->unpaid, Loss, ramps->unpaid->len - 1)
                                  : NULL;
}

static double better(const Ramps *ramps, double a, double b)
{
    return metric_loss(ramps->metric, a - b) < 0 ? a : b;
}

static double worse(const Ramps *ramps, double a, double b)
{
    return metric_loss(ramps->metric, a - b) > 0 ? a : b;
}

/* A step uses up drift in the other direction, so that a saw-tooth does not add up. A gain first
 * pays what is owed. */
void ramps_enter(Ramps *ramps, double before, double after, double threshold)
{
    double delta = after - before;
    if (metric_loss(ramps->metric, delta) > 0) {
        Loss loss = {.before = better(ramps, ramps->explained, before), .threshold = threshold};
        g_array_append_val(ramps->unpaid, loss);
        ramps->explained = loss.before + delta;
        return;
    }
    double clear =
        last_unpaid(ramps) ? g_array_index(ramps->unpaid, Loss, 0).before : ramps->explained;
    ramps->explained = worse(ramps, ramps->explained + delta, better(ramps, clear, after));
    for (const Loss *loss;
         (loss = last_unpaid(ramps)) &&
         metric_loss(ramps->metric, ramps->explained - loss->before) < loss->threshold;)
        g_array_set_size(ramps->unpaid, ramps->unpaid->len - 1);
}

void ramps_shift(Ramps *ramps, double delta)
{
    ramps->explained += delta;
    for (guint i = 0; i < ramps->unpaid->len; i++)
        g_array_index(ramps->unpaid, Loss, i).before += delta;
}

/* The levels between which nothing counts. */
typedef struct {
    double low;
    double high;
} Band;

static Band band_of(const Ramps *ramps)
{
    double threshold =
        metric_loss(ramps->metric,
                    ramps->may_drift ? metric_find(INSTRUCTIONS)->threshold * fabs(ramps->explained)
                                     : INFINITY);
    double worst = ramps->explained + DRIFT_THRESHOLDS * threshold;
    double best = ramps->explained - GAIN_THRESHOLDS * threshold;
    const Loss *loss = last_unpaid(ramps);
    if (loss)
        best = worse(ramps, best,
                     loss->before + metric_loss(ramps->metric, BACK_WITHIN * loss->threshold));
    return (Band){fmin(best, worst), fmax(best, worst)};
}

static double room_in(Band band, double level)
{
    return MIN(level - band.low, band.high - level);
}

double ramps_room(const Ramps *ramps, double level)
{
    return room_in(band_of(ramps), level);
}

/* Whether the points may be flipping between the explained level and another, which is for the
 * detector to judge. But a ramp can hide a step from it, so one leap after a ramp is no flip. */
static bool flips(const Ramps *ramps, const double *values, guint count, double drift, double noise)
{
    guint leaps = 0;
    bool has_ramp = last_unpaid(ramps);
    for (guint i = 1; i < count; i++) {
        double nearest =
            fmin(fabs(values[i] - ramps->explained), fabs(values[i - 1] - ramps->explained));
        if (nearest < drift / 4 && fabs(values[i] - values[i - 1]) > drift / 2) {
            leaps++;
            has_ramp |= fabs(values[i - 1] - values[0]) > noise;
        }
    }
    return leaps > (has_ramp && count == NOISE_POINTS);
}

guint ramps_find(const Ramps *ramps, const double *values, guint from, guint to, double *level)
{
    Band band = band_of(ramps);
    double noise = 0;
    for (guint at = MAX(from, LEVEL_POINTS - 1), weighed = 0; at < to; at++) {
        double hidden = at < weighed + NOISE_MEMORY ? noise / 2 : 0;
        if (room_in(band, values[at]) >= 0 || fabs(values[at] - ramps->explained) < hidden)
            continue;
        guint count = MIN(at + 1, NOISE_POINTS);
        const double *recent = values + at + 1 - count;
        *level = changepoints_median(values + at + 1 - LEVEL_POINTS, LEVEL_POINTS);
        double drift = fabs(*level - ramps->explained);
        if (drift < hidden)
            continue;
        noise = changepoints_least_ramp(recent, count);
        weighed = at;
        if (room_in(band, *level) < 0 && drift > noise &&
            !flips(ramps, recent, count, drift, noise))
            return at;
    }
    return to;
}
