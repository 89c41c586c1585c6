/* Seeded properties of the watch that screens imported series. */
#include "reports/judge/changepoints.h"
#include "reports/judge/watch.h"
#include "tests/support/normal.h"

#include <math.h>

#define LEVEL 1000.0
#define THRESHOLD 4.0

/* Normal, or with `has_tails` five times as wide in one point of twenty. */
static double noise(GRand *dice, bool has_tails)
{
    double value = normal(dice);
    return has_tails && g_rand_int_range(dice, 0, 20) == 0 ? 5 * value : value;
}

/* As an import would: whether a change that counts lies near `step`, and the watch from here on. */
static bool search(const double *values, guint count, guint step, Watch *watch)
{
    g_autoptr(GArray) changes = changepoints_find(values, count);
    const ChangePoint *change = NULL;
    bool is_found = false;
    for (guint i = 0; i < changes->len; i++) {
        change = &g_array_index(changes, ChangePoint, i);
        is_found |= fabs(change->after - change->before) >= THRESHOLD &&
                    ABS((int)change->at - (int)step) < 12;
    }
    *watch = watch_start(values, count, change, THRESHOLD);
    return is_found;
}

static void test_watch_finds_what_searching_always_finds(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    int found = 0;
    int late = 0;
    int missed = 0;
    for (int round = 0; round < 600; round++) {
        double sigma = round % 5 ? pow(10, g_rand_double_range(dice, -1, 1.5)) : 0;
        double size = MAX(sigma * g_rand_double_range(dice, 1.5, 8), 1.05 * THRESHOLD);
        guint step = g_rand_int_range(dice, 3, 120);
        double values[160];
        Watch watch = {0};
        guint always = 0;
        guint screened = 0;
        for (guint count = 1; count <= step + 40 && !screened; count++) {
            double shift = count > step ? (round % 2 ? size : -size) : 0;
            values[count - 1] = LEVEL + shift + sigma * noise(dice, round % 3 == 0);
            watch_add(&watch, values[count - 1]);
            if (!always && count > step && search(values, count, step, &(Watch){0}))
                always = count;
            if (watch.is_due && search(values, count, step, &watch) && count > step)
                screened = count;
        }
        found += always > 0;
        late += screened > always;
        missed += always && !screened;
    }
    g_test_message("found %d, late %d, missed %d", found, late, missed);
    g_assert_cmpint(found, >, 500);
    g_assert_cmpint(late, <=, found / 50);
    g_assert_cmpint(missed, <=, found / 200);
}

static void test_watch_seldom_speaks_up_for_noise(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(4);
    int searches = 0;
    for (int round = 0; round < 50; round++) {
        double values[400];
        Watch watch = {0};
        for (guint count = 1; count <= G_N_ELEMENTS(values); count++) {
            values[count - 1] = LEVEL + 30 * noise(dice, false);
            watch_add(&watch, values[count - 1]);
            searches += watch.is_due && count > 200;
            if (watch.is_due)
                search(values, count, 0, &watch);
        }
    }
    g_test_message("%d searches in 10,000 points", searches);
    g_assert_cmpint(searches, <, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/watch/finds", test_watch_finds_what_searching_always_finds);
    g_test_add_func("/watch/noise", test_watch_seldom_speaks_up_for_noise);
    return g_test_run();
}
