#include "reports/judge/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEW_NOISE = 4, /* a variance this many times the known one has a cause of its own */
    FEWEST_TO_TRIM = 10,
    TRIMMED_PART = 5, /* Wilcox's usual 20% */
    HALVINGS = 60,    /* enough to exhaust a double */
};

typedef struct {
    double mean;
    double squares; /* of the winsorised values around their own mean */
    int kept;
} Summary;

int statistics_ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static Summary summarise(const GArray *sample, gboolean trims)
{
    int count = (int)sample->len;
    int cut = trims && count >= FEWEST_TO_TRIM ? count / TRIMMED_PART : 0;
    const double *values = (const double *)sample->data;
    g_autofree double *sorted = NULL;
    double lowest = -INFINITY;
    double highest = INFINITY;
    if (cut) {
        values = sorted = g_memdup2(values, count * sizeof *values);
        qsort(sorted, count, sizeof *sorted, statistics_ascending);
        lowest = sorted[cut];
        highest = sorted[count - 1 - cut];
    }
    Summary summary = {.kept = count - 2 * cut};
    double sum = 0;
    for (int i = cut; i < count - cut; i++)
        sum += values[i];
    summary.mean = sum / summary.kept;
    double centre = cut ? (sum + cut * (lowest + highest)) / count : summary.mean;
    for (int i = 0; i < count; i++)
        summary.squares += pow(CLAMP(values[i], lowest, highest) - centre, 2);
    return summary;
}

Difference statistics_difference(const GArray *before, const GArray *after, gboolean trims)
{
    Summary a = before ? summarise(before, trims) : (Summary){0};
    Summary b = after ? summarise(after, trims) : (Summary){.kept = a.kept};
    if (!before)
        a.kept = b.kept;
    Difference difference = {.before = a.mean,
                             .after = b.mean,
                             .degrees = MAX(a.kept + b.kept - 2, 0),
                             .squares = a.squares + b.squares,
                             .weight = 1.0 / a.kept + 1.0 / b.kept};
    if (difference.degrees > 0)
        difference.standard_error =
            sqrt(difference.squares / difference.degrees * difference.weight);
    return difference;
}

void statistics_add_noise(Noise *noise, const GArray *sample)
{
    noise->squares += summarise(sample, FALSE).squares;
    noise->degrees += (int)sample->len - 1;
}

void statistics_pool(Difference *difference, Noise noise)
{
    if (difference->degrees == 0 || noise.degrees == 0 ||
        difference->squares / difference->degrees > NEW_NOISE * noise.squares / noise.degrees)
        return;
    difference->squares += noise.squares;
    difference->degrees += noise.degrees;
    difference->standard_error =
        sqrt(difference->squares / difference->degrees * difference->weight);
}

double statistics_rank_score(const GArray *before, const GArray *after)
{
    double lead = 0;
    for (guint i = 0; i < before->len; i++)
        for (guint j = 0; j < after->len; j++)
            lead += statistics_ascending(&g_array_index(after, double, j),
                                         &g_array_index(before, double, i));
    return lead / sqrt((double)before->len * after->len * (before->len + after->len + 1) / 3);
}

/* P(|T| < sqrt(degrees) tan(angle)): the finite series for whole degrees of freedom. */
static double central_probability(double angle, int degrees)
{
    double cosine = cos(angle);
    double term = degrees % 2 ? cosine : 1;
    double sum = 0;
    for (int power = degrees % 2; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double statistics_critical_t(double alpha, int degrees)
{
    double low = 0;
    double high = G_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (1 - central_probability(middle, degrees) > alpha)
            low = middle;
        else
            high = middle;
    }
    return sqrt(degrees) * tan(high);
}
