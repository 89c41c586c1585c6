#include "daemon/imports/balance.h"

#include "reports/judge/changepoints.h"
#include "reports/judge/drift.h"
#include "schema/metric.h"

#include <math.h>

/* In thresholds. A level that is back this nearly leaves less owed than the ledger forgives. */
#define BACK_WITHIN 0.5

enum {
    GAIN_THRESHOLDS = 12, /* a shallower dip is wandering, and its end is no regression */
    NOISE_POINTS = 100,   /* as many as judge one side of a step */
    NOISE_MEMORY = 300,   /* points for which a noise far above the drift is not weighed again */
};

Balance balance_start(const char *metric, double level, bool may_drift)
{
    return (Balance){metric, level, may_drift, g_array_new(FALSE, FALSE, sizeof(Change))};
}

void balance_clear(Balance *balance)
{
    g_array_unref(balance->unpaid);
}

static const Change *last_unpaid(const Balance *balance)
{
    return balance->unpaid->len > 0
               ? &g_array_index(balance->unpaid, Change, balance->unpaid->len - 1)
               : NULL;
}

static double better(const Balance *balance, double a, double b)
{
    return metric_loss(balance->metric, a - b) < 0 ? a : b;
}

static double worse(const Balance *balance, double a, double b)
{
    return metric_loss(balance->metric, a - b) > 0 ? a : b;
}

/* A step uses up drift in the other direction, so that a saw-tooth does not add up. A gain first
 * pays what is owed. */
void balance_enter(Balance *balance, const Change *row)
{
    double delta = change_delta(row);
    if (metric_loss(balance->metric, delta) > 0) {
        Change loss = {.before = better(balance, balance->explained, row->before),
                       .threshold = row->threshold};
        g_array_append_val(balance->unpaid, loss);
        balance->explained = loss.before + delta;
        return;
    }
    double clear = last_unpaid(balance) ? g_array_index(balance->unpaid, Change, 0).before
                                        : balance->explained;
    balance->explained =
        worse(balance, balance->explained + delta, better(balance, clear, row->after));
    for (const Change *loss;
         (loss = last_unpaid(balance)) &&
         metric_loss(balance->metric, balance->explained - loss->before) < loss->threshold;)
        g_array_set_size(balance->unpaid, balance->unpaid->len - 1);
}

void balance_shift(Balance *balance, double delta)
{
    balance->explained += delta;
    for (guint i = 0; i < balance->unpaid->len; i++)
        g_array_index(balance->unpaid, Change, i).before += delta;
}

/* The levels between which nothing counts. */
typedef struct {
    double low;
    double high;
} Band;

static Band band_of(const Balance *balance)
{
    double threshold = metric_loss(
        balance->metric,
        balance->may_drift ? metric_find(INSTRUCTIONS)->threshold * balance->explained : INFINITY);
    double worst = balance->explained + DRIFT_THRESHOLDS * threshold;
    double best = balance->explained - GAIN_THRESHOLDS * threshold;
    const Change *loss = last_unpaid(balance);
    if (loss)
        best = worse(balance, best,
                     loss->before + metric_loss(balance->metric, BACK_WITHIN * loss->threshold));
    return (Band){fmin(best, worst), fmax(best, worst)};
}

static double room_in(Band band, double level)
{
    return MIN(level - band.low, band.high - level);
}

double balance_room(const Balance *balance, double level)
{
    return room_in(band_of(balance), level);
}

/* Whether the points may be flipping between the explained level and another, which is for the
 * detector to judge. But a ramp can hide a step from it, so one leap after a ramp is no flip. */
static bool flips(const Balance *balance, const double *values, guint count, double drift,
                  double noise)
{
    guint leaps = 0;
    bool has_ramp = last_unpaid(balance);
    for (guint i = 1; i < count; i++) {
        double nearest =
            fmin(fabs(values[i] - balance->explained), fabs(values[i - 1] - balance->explained));
        if (nearest < drift / 4 && fabs(values[i] - values[i - 1]) > drift / 2) {
            leaps++;
            has_ramp |= fabs(values[i - 1] - values[0]) > noise;
        }
    }
    return leaps > (has_ramp && count == NOISE_POINTS);
}

guint balance_find_drift(const Balance *balance, const double *values, guint from, guint to,
                         double *level)
{
    Band band = band_of(balance);
    double noise = 0;
    for (guint at = MAX(from, LEVEL_POINTS - 1), weighed = 0; at < to; at++) {
        double hidden = at < weighed + NOISE_MEMORY ? noise / 2 : 0;
        if (room_in(band, values[at]) >= 0 || fabs(values[at] - balance->explained) < hidden)
            continue;
        guint count = MIN(at + 1, NOISE_POINTS);
        const double *recent = values + at + 1 - count;
        *level = changepoints_median(values + at + 1 - LEVEL_POINTS, LEVEL_POINTS);
        double drift = fabs(*level - balance->explained);
        if (drift < hidden)
            continue;
        noise = changepoints_least_ramp(recent, count);
        weighed = at;
        if (room_in(band, *level) < 0 && drift > noise &&
            !flips(balance, recent, count, drift, noise))
            return at;
    }
    return to;
}
