/* Seeded noise for the unit tests. */
#pragma once

#include <glib.h>
#include <math.h>

/* With a mean of 0 and a deviation of 1. */
static inline double normal(GRand *dice)
{
    return sqrt(-2 * log(1 - g_rand_double(dice))) * cos(2 * G_PI * g_rand_double(dice));
}
