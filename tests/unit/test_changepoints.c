#include "reports/judge/changepoints.h"
#include "tests/support/normal.h"

#include <math.h>
#include <stdbool.h>

#define COUNT 400
#define TRIALS 500

static void fill(double *values, guint from, guint to, double level)
{
    for (guint i = from; i < to; i++)
        values[i] = level;
}

static void fill_noisy(double *values, GRand *random)
{
    for (guint i = 0; i < COUNT; i++)
        values[i] = 100 + normal(random);
}

static void scale(double *values, guint from, guint to, double factor)
{
    for (guint i = from; i < to; i++)
        values[i] *= factor;
}

static void assert_places(const double *values, guint count, const char *expected)
{
    g_autoptr(GArray) changes = changepoints_find(values, count);
    g_autoptr(GString) places = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++)
        g_string_append_printf(places, i ? " %u" : "%u", g_array_index(changes, ChangePoint, i).at);
    g_assert_cmpstr(places->str, ==, expected);
}

static void test_median_splits_the_values(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (guint count = 1; count <= COUNT; count++) {
        double values[COUNT];
        for (guint i = 0; i < count; i++)
            values[i] = g_rand_int_range(random, 0, count % 3 ? 1000 : 3);
        double median = changepoints_median(values, count);
        guint below = 0;
        guint above = 0;
        for (guint i = 0; i < count; i++) {
            below += values[i] < median;
            above += values[i] > median;
        }
        g_assert_cmpuint(MAX(below, above), <=, count / 2);
    }
    g_assert_cmpfloat(changepoints_median((double[]){9, 1, 4, 2}, 4), ==, 3);
}

static void test_short_series(void)
{
    const double values[] = {100, 101, 100, 200, 201, 200};
    for (guint count = 0; count < G_N_ELEMENTS(values); count++)
        assert_places(values, count, "");
    assert_places(values, G_N_ELEMENTS(values), "3");
}

static void test_exact_step_between_any_levels(void)
{
    const double levels[] = {0, 5, -5, -7, 1e9, 1e9 + 1000, 1e-300, G_MAXDOUBLE, -G_MAXDOUBLE};
    double values[40];
    for (guint a = 0; a < G_N_ELEMENTS(levels); a++) {
        for (guint b = 0; b < G_N_ELEMENTS(levels); b++) {
            fill(values, 0, 25, levels[a]);
            fill(values, 25, 40, levels[b]);
            g_autoptr(GArray) changes = changepoints_find(values, 40);
            g_assert_cmpuint(changes->len, ==, a != b);
            if (a == b)
                continue;
            const ChangePoint *change = &g_array_index(changes, ChangePoint, 0);
            g_assert_cmpuint(change->at, ==, 25);
            g_assert_cmpfloat(change->before, ==, levels[a]);
            g_assert_cmpfloat(change->after, ==, levels[b]);
        }
    }
}

static void test_exact_stairs(void)
{
    double values[COUNT];
    fill(values, 0, 100, 1000);
    fill(values, 100, 108, 1001);
    fill(values, 108, 395, 5000);
    fill(values, 395, COUNT, 5100);
    assert_places(values, COUNT, "100 108 395");
}

static void test_huge_step_hides_no_small_one(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[COUNT];
    fill_noisy(values, random);
    scale(values, 180, COUNT, 1.08);
    scale(values, 200, COUNT, 1000);
    scale(values, 220, COUNT, 0.92);
    assert_places(values, COUNT, "180 200 220");
}

static void test_bursts_are_no_changes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    double values[COUNT];
    fill_noisy(values, random);
    scale(values, 50, 60, 3);
    scale(values, 150, 153, 0);
    scale(values, 250, COUNT, 1.1);
    scale(values, COUNT - 5, COUNT, 2);
    assert_places(values, COUNT, "250");
}

typedef double Noise(GRand *random, double previous);

static double light(GRand *random, double previous G_GNUC_UNUSED)
{
    return normal(random);
}

static double heavy(GRand *random, double previous G_GNUC_UNUSED)
{
    return normal(random) / sqrt(-log(g_rand_double_range(random, 1e-9, 1)));
}

static double correlated(GRand *random, double previous)
{
    return 0.6 * previous + 0.8 * normal(random);
}

static double quantised(GRand *random, double previous G_GNUC_UNUSED)
{
    return round(0.35 + 0.3 * normal(random));
}

static double flipping(GRand *random, double previous)
{
    bool is_high = (previous > 1) != (g_rand_double(random) < 0.3);
    return 2 * is_high + 0.02 * normal(random);
}

static void test_noise(gconstpointer data)
{
    Noise *noise = *(Noise *const *)data;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    guint false_alarms = 0;
    guint found = 0;
    for (guint trial = 0; trial < TRIALS; trial++) {
        double values[COUNT];
        double deviation = 0;
        for (guint i = 0; i < COUNT; i++) {
            deviation = noise(random, deviation);
            values[i] = 1000 + deviation;
        }
        g_autoptr(GArray) in_noise = changepoints_find(values, COUNT);
        false_alarms += in_noise->len > 0;

        guint at = g_rand_int_range(random, 30, COUNT - 30);
        scale(values, at, COUNT, 1.006);
        g_autoptr(GArray) changes = changepoints_find(values, COUNT);
        found +=
            changes->len == 1 && fabs((double)g_array_index(changes, ChangePoint, 0).at - at) <= 2;
    }
    g_test_message("%u false alarms and %u found in %d series", false_alarms, found, TRIALS);
    g_assert_cmpuint(false_alarms, <=, TRIALS * 2 / 100);
    g_assert_cmpuint(found, >=, TRIALS * 95 / 100);
}

static void test_long_series_with_many_steps(void)
{
    const guint stay = 50;
    const guint count = 1000 * stay;
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++)
        values[i] = (i / stay % 2 ? 120 : 100) + normal(random);
    g_autoptr(GArray) changes = changepoints_find(values, count);
    g_assert_cmpuint(changes->len, ==, count / stay - 1);
    for (guint i = 0; i < changes->len; i++)
        g_assert_cmpuint(g_array_index(changes, ChangePoint, i).at, ==, (guint64)(i + 1) * stay);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        Noise *noise;
    } NOISES[] = {
        {"/changepoints/noise/light", light},
        {"/changepoints/noise/heavy", heavy},
        {"/changepoints/noise/correlated", correlated},
        {"/changepoints/noise/quantised", quantised},
        {"/changepoints/noise/flipping", flipping},
    };
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/changepoints/median", test_median_splits_the_values);
    g_test_add_func("/changepoints/short", test_short_series);
    g_test_add_func("/changepoints/exact-step", test_exact_step_between_any_levels);
    g_test_add_func("/changepoints/exact-stairs", test_exact_stairs);
    g_test_add_func("/changepoints/huge-step", test_huge_step_hides_no_small_one);
    g_test_add_func("/changepoints/bursts", test_bursts_are_no_changes);
    g_test_add_func("/changepoints/long", test_long_series_with_many_steps);
    for (guint i = 0; i < G_N_ELEMENTS(NOISES); i++)
        g_test_add_data_func(NOISES[i].path, (gconstpointer)&NOISES[i].noise, test_noise);
    return g_test_run();
}
