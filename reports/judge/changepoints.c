/* Three stages, each of which distrusts the one before it:
 *  1. propose the cuts of the best piecewise-constant fit under heavy-tailed noise;
 *  2. drop the bursts, levels that the series soon turns back from;
 *  3. test each cut against the noise around it, and drop the weakest until all pass.
 * A list of cuts holds rising positions, from 0 to the number of points, both included. */
#include "reports/judge/changepoints.h"

#include "reports/judge/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* One over the upper quartile of the normal distribution. */
#define MAD_TO_SIGMA 1.4826
/* Student's t with the most degrees of freedom that still give no finite variance. */
#define TAIL_DEGREES 2.0
/* Normal noise gets this far once in two million points, so a point beyond is an outlier. */
#define OUTLIER_SIGMAS 5.0
/* Trimming this far beyond a level keeps 95% of normal noise. */
#define TRIM_SIGMAS 2.0
/* What a point is worth in placing a step: (1 - r) / (1 + r) for a mild correlation r of 1/3. */
#define POINT_WORTH 0.5
/* In sigmas. A level that is off by half of this adds 1/16 to the variance. */
#define LEVEL_SPACING 0.5
/* The loss is tabled in this many steps up to an outlier, each far finer than the spacing. */
#define GAIN_STEPS 100
/* Smaller relative differences may be the rounding of figures printed to ten digits. */
#define RESOLUTION 1e-9
/* Times log(count), the price of a cut: the modified Schwarz criterion counts the new level once
 * and the place three times, at half a log(count) each. */
#define PENALTY 2.0
/* A test at the 1% level lets noise through in one series of this many. */
#define ODDS 100.0
/* Each of two fitted means lowers a correlation r by about 3 r / count (Marriott and Pope). */
#define CORRELATION_BIAS 6.0
/* The points that make a level in a series with outliers; Perfherder waits for as many. */
#define SHORTEST_STAY 12
/* The same in a series without: the fewest points whose median one of them cannot move. */
#define SHORTEST_CLEAN_STAY 3
/* The points on each side that judge a cut. They give its levels to an eighth of a sigma. */
#define WINDOW 100
/* The points on each side that show how long bursts last. Bursts are rare, so it takes more. */
#define BURST_WINDOW (3 * WINDOW)
/* A ramp's least height. Correlated noise wanders for some sigmas, and lower ramps get steps. */
#define RAMP_SIGMAS 20.0
/* The multiplier of Knuth's 64-bit linear congruential generator. */
#define DICE_FACTOR 6364136223846793005U

typedef struct {
    const double *points;
    guint count;
    double sigma;
} Signal;

/* A cut with the points on either side that judge it. */
typedef struct {
    guint from;
    guint at;
    guint to;
    double before;
    double after;
} Shift;

typedef struct {
    double value;
    double score; /* of the best fit that ends on this level */
    guint start;  /* where that fit steps onto it */
} Level;

/* Hoare's selection: moves the value of rank `rank` to that place, and the smaller ones before it.
 * The pivots are random, because a history may have any shape. */
static double select_rank(double *values, guint count, gssize rank)
{
    guint64 dice = count;
    for (gssize low = 0, high = (gssize)count - 1; low < high;) {
        dice = dice * DICE_FACTOR + 1;
        double pivot = values[low + (gssize)(dice >> 32) % (high - low + 1)];
        gssize left = low;
        gssize right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < rank ? left : low;
        high = left > rank ? right : high;
    }
    return values[rank];
}

double changepoints_median(const double *values, guint count)
{
    g_autofree double *copy = g_memdup2(values, count * sizeof(double));
    double upper = select_rank(copy, count, count / 2);
    double lower = count % 2 ? upper : copy[0];
    for (guint i = 1; i < count / 2; i++)
        lower = MAX(lower, copy[i]);
    return lower / 2 + upper / 2;
}

/* The step at `*cut`, which is neither the first nor the last of its list. */
static Shift step_at(const double *points, const guint *cut)
{
    guint before = MIN(cut[0] - cut[-1], WINDOW);
    guint after = MIN(cut[1] - cut[0], WINDOW);
    return (Shift){*cut - before, *cut, *cut + after,
                   changepoints_median(points + *cut - before, before),
                   changepoints_median(points + *cut, after)};
}

/* Noise grows with the level, and logarithms even it out. A zero stands for half the smallest
 * value seen. A series with negative values has no such scale, and keeps its shape. */
static double *even_out(const double *values, guint count)
{
    bool is_signed = false;
    double smallest = G_MAXDOUBLE;
    double largest = 0;
    for (guint i = 0; i < count; i++) {
        is_signed |= values[i] < 0;
        largest = MAX(largest, fabs(values[i]));
        if (values[i] > 0)
            smallest = MIN(smallest, values[i]);
    }
    double *points = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        if (is_signed)
            points[i] = values[i] / largest;
        else
            points[i] = values[i] > 0 ? log(values[i]) : log(smallest) - G_LN2;
    }
    return points;
}

/* From the moves between neighbours, which steps hardly touch. Where rounding hides most moves,
 * it is the spread of noise that moves by one quantum as often as the series does. */
static double noise_sigma(const double *points, guint count)
{
    guint pairs = count - 1;
    g_autofree double *moves = g_new(double, pairs);
    double quantum = G_MAXDOUBLE;
    guint moved = 0;
    for (guint i = 0; i < pairs; i++) {
        moves[i] = fabs(points[i + 1] - points[i]);
        if (moves[i] > RESOLUTION) {
            quantum = MIN(quantum, moves[i]);
            moved++;
        }
    }
    double smooth = MAD_TO_SIGMA * changepoints_median(moves, pairs);
    double quantised = quantum * sqrt((double)moved / pairs);
    return fmax(fmax(smooth, quantised) / G_SQRT2, RESOLUTION);
}

/* Student's negative log-likelihood of a point that lies `sigmas` from its level. */
static double loss(double sigmas)
{
    return (TAIL_DEGREES + 1) / 2 * log(1 + sigmas * sigmas / TAIL_DEGREES);
}

/* The lines of a grid that have a point near them, in rising order and each once. */
static GArray *candidate_levels(const Signal *signal)
{
    double spacing = LEVEL_SPACING * signal->sigma;
    g_autofree double *lines = g_new(double, signal->count);
    guint count = 0;
    guint latest[G_MAXUINT8 + 1] = {0}; /* by low byte: keeps most repeats from being sorted */
    for (guint i = 0; i < signal->count; i++) {
        gint64 line = llrint(signal->points[i] / spacing);
        if (count == 0 || lines[latest[(guint8)line]] != (double)line) {
            latest[(guint8)line] = count;
            lines[count++] = (double)line;
        }
    }
    qsort(lines, count, sizeof(double), statistics_ascending);
    GArray *levels = g_array_new(FALSE, FALSE, sizeof(Level));
    for (guint i = 0; i < count; i++) {
        Level level = {.value = lines[i] * spacing};
        if (i == 0 || lines[i] != lines[i - 1])
            g_array_append_val(levels, level);
    }
    return levels;
}

static guint first_level_above(const GArray *levels, double value)
{
    guint low = 0;
    for (guint high = levels->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(levels, Level, middle).value > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Viterbi's algorithm over the levels. A point adds to the score of the few levels within its
 * reach and takes from none, so the best score never falls and the other levels can wait. */
static GArray *propose_cuts(const Signal *signal)
{
    g_autoptr(GArray) levels = candidate_levels(signal);
    g_autofree guint *last_cut = g_new0(guint, signal->count + 1); /* of the best fit up to here */
    double penalty = PENALTY * log(signal->count);
    double reach = OUTLIER_SIGMAS * signal->sigma;
    double steps_per_unit = GAIN_STEPS / reach;
    double gains[GAIN_STEPS + 1] = {0};
    for (guint i = 0; i < GAIN_STEPS; i++)
        gains[i] = loss(OUTLIER_SIGMAS) - loss((i + 0.5) * OUTLIER_SIGMAS / GAIN_STEPS);
    Level best = {0};
    for (guint i = 0; i < signal->count; i++) {
        double point = signal->points[i];
        double after_cut = best.score - penalty;
        for (guint j = first_level_above(levels, point - reach); j < levels->len; j++) {
            Level *level = &g_array_index(levels, Level, j);
            if (level->value >= point + reach)
                break;
            if (level->score < after_cut)
                *level = (Level){level->value, after_cut, i};
            level->score += gains[(guint)(fabs(point - level->value) * steps_per_unit)];
            if (level->score > best.score)
                best = *level;
        }
        last_cut[i + 1] = best.start;
    }
    guint count = 1;
    for (guint at = signal->count; at > 0; at = last_cut[at])
        count++;
    GArray *cuts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), count);
    for (guint at = signal->count; at > 0; at = last_cut[at])
        g_array_index(cuts, guint, --count) = at;
    return cuts;
}

/* Whether the stretch that starts at `*cut` is short, and the series turns back at its end. */
static bool is_burst(const Signal *signal, const guint *cut)
{
    if (cut[1] - cut[0] >= SHORTEST_STAY || cut[0] == 0 || cut[1] == signal->count)
        return false;
    Shift onto = step_at(signal->points, cut);
    Shift off = step_at(signal->points, cut + 1);
    return (onto.after > onto.before) != (off.after > off.before);
}

/* The stretches on both sides of a burst share its points. */
static GArray *without_bursts(const Signal *signal, const GArray *cuts)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(guint));
    guint end = 0;
    for (guint i = 0; i + 1 < cuts->len; i++) {
        const guint *cut = &g_array_index(cuts, guint, i);
        if (is_burst(signal, cut))
            continue;
        guint start = end + (cut[0] - end) / 2;
        g_array_append_val(kept, start);
        end = cut[1];
    }
    return g_array_append_val(kept, end);
}

/* The median of the step's possible places, each weighed by its likelihood. */
static guint place(const Signal *signal, const Shift *step)
{
    double weights[2 * WINDOW] = {0};
    guint count = step->to - step->from;
    double most = -INFINITY;
    for (guint i = 1; i < count; i++) {
        double point = signal->points[step->from + i - 1];
        weights[i] = weights[i - 1] + loss((point - step->after) / signal->sigma) -
                     loss((point - step->before) / signal->sigma);
        most = fmax(most, weights[i]);
    }
    for (guint i = 1; i < count; i++)
        weights[i] = weights[i - 1] + exp(POINT_WORTH * (weights[i] - most));
    guint middle = 1;
    while (weights[middle] < weights[count - 1] / 2)
        middle++;
    return step->from + middle;
}

/* Do the two sides differ? A likelihood-ratio test of their trimmed means, discounted for
 * correlated noise and for the number of places tried. Like the next test, it gives the logarithm
 * of the odds that it has to spare, so a step passes at 0. */
static double shift_margin(const Signal *signal, const Shift *step)
{
    double local_sigma = noise_sigma(signal->points + step->from, step->to - step->from);
    double slack = TRIM_SIGMAS * fmax(signal->sigma, local_sigma);
    double kept[2 * WINDOW];
    guint size[2] = {0};
    double sum[2] = {0};
    for (guint i = step->from; i < step->to; i++) {
        double point = signal->points[i];
        if (point < fmin(step->before, step->after) - slack ||
            point > fmax(step->before, step->after) + slack)
            continue;
        kept[size[0] + size[1]] = point;
        size[i >= step->at]++;
        sum[i >= step->at] += point;
    }
    if (size[0] == 0 || size[1] == 0)
        return -INFINITY;
    guint count = size[0] + size[1];
    double mean[2] = {sum[0] / size[0], sum[1] / size[1]};
    double unexplained = RESOLUTION * RESOLUTION;
    double lagged = 0;
    double previous = 0;
    for (guint i = 0; i < count; i++) {
        double residual = kept[i] - mean[i >= size[0]];
        unexplained += residual * residual;
        lagged += residual * previous;
        previous = residual;
    }
    double correlation = CLAMP(lagged / unexplained * (1 + CORRELATION_BIAS / count), 0, 1);
    double independent = count * (1 - correlation) / (1 + correlation);
    double explained = pow(mean[1] - mean[0], 2) * size[0] * size[1] / count;
    return independent / 2 * log1p(explained / unexplained) - log(ODDS * signal->count);
}

/* Does the shorter side outlast the noise? Runs of points that stray from their level are taken
 * to have geometric lengths, at the rate that Laplace's rule of succession gives. */
static double stay_margin(const Signal *signal, const double *residuals, const Shift *step)
{
    double far = fmin(fabs(step->after - step->before) / 2, OUTLIER_SIGMAS * signal->sigma);
    guint to = MIN(step->at + BURST_WINDOW, signal->count);
    guint strays = 0;
    guint runs = 0;
    int previous = 0;
    for (guint i = step->at - MIN(step->at, BURST_WINDOW); i < to; i++) {
        int side = (residuals[i] > far) - (residuals[i] < -far);
        strays += side != 0;
        runs += side != 0 && side != previous;
        previous = side;
    }
    guint stay = MIN(step->at - step->from, step->to - step->at);
    if (stay < (runs ? SHORTEST_STAY : SHORTEST_CLEAN_STAY))
        return -INFINITY;
    double goes_on = (strays - runs + 1.0) / (strays + 2.0);
    return runs ? -log(ODDS * runs * pow(goes_on, stay)) : INFINITY;
}

/* Drops each failing cut that is weaker than its neighbours, which may pass once it is gone. */
static bool drop_weakest(const Signal *signal, GArray *cuts)
{
    guint *cut = &g_array_index(cuts, guint, 0);
    guint last = cuts->len - 1;
    if (last == 1)
        return false;
    for (guint i = 1; i < last; i++) {
        Shift step = step_at(signal->points, cut + i);
        cut[i] = place(signal, &step);
    }
    g_autofree double *residuals = g_new0(double, signal->count);
    for (guint i = 0; i < last; i++) {
        double level = changepoints_median(signal->points + cut[i], cut[i + 1] - cut[i]);
        for (guint j = cut[i]; j < cut[i + 1]; j++)
            residuals[j] = signal->points[j] - level;
    }
    g_autofree double *margins = g_new0(double, cuts->len);
    for (guint i = 1; i < last; i++) {
        Shift step = step_at(signal->points, cut + i);
        margins[i] = fmin(shift_margin(signal, &step), stay_margin(signal, residuals, &step));
    }
    guint kept = 1;
    bool dropped = false;
    for (guint i = 1; i <= last; i++) {
        dropped = !dropped && margins[i] < 0 && margins[i] <= fmin(margins[i - 1], margins[i + 1]);
        if (!dropped)
            cut[kept++] = cut[i];
    }
    g_array_set_size(cuts, kept);
    return kept <= last;
}

GArray *changepoints_find(const double *values, guint count)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(ChangePoint));
    if (count < 2 * SHORTEST_CLEAN_STAY)
        return changes;
    g_autofree double *points = even_out(values, count);
    Signal signal = {points, count, noise_sigma(points, count)};
    g_autoptr(GArray) proposed = propose_cuts(&signal);
    g_autoptr(GArray) cuts = without_bursts(&signal, proposed);
    while (drop_weakest(&signal, cuts))
        continue;
    for (guint i = 1; i + 1 < cuts->len; i++) {
        Shift step = step_at(values, &g_array_index(cuts, guint, i));
        ChangePoint change = {step.at, step.before, step.after};
        g_array_append_val(changes, change);
    }
    return changes;
}

double changepoints_noise(const double *values, guint count)
{
    g_assert(count >= 2);
    double unit = G_MINDOUBLE;
    for (guint i = 0; i < count; i++)
        unit = MAX(unit, fabs(values[i]));
    g_autofree double *points = g_new(double, count);
    for (guint i = 0; i < count; i++)
        points[i] = values[i] / unit;
    return noise_sigma(points, count) * unit;
}

double changepoints_least_ramp(const double *values, guint count)
{
    return RAMP_SIGMAS * changepoints_noise(values, count);
}
