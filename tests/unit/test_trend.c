#include "daemon/reduce/trend.h"
#include "schema/metric.h"

#include <math.h>

/* A pass with the exponent 0 does not run. */
static void assert_trend(double before, double after, const char *expected)
{
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(ModelCost));
    for (int size = 100; size <= 6400; size *= 2) {
        ModelCost cost = {.size = size,
                          .before = before > 0 ? 1000 * pow(size, before) : 0,
                          .after = 2000 * pow(size, after)};
        g_array_append_val(family, cost);
    }
    g_autofree char *words = trend_in_words(family, INSTRUCTIONS);
    g_assert_cmpstr(words, ==, expected);
}

static void test_whole_exponents_are_named(void)
{
    assert_trend(1, 2, "linear before, quadratic after");
    assert_trend(2, 2, "quadratic before and after");
    assert_trend(0, 2, "quadratic");
    assert_trend(1, 1.5, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trend/words", test_whole_exponents_are_named);
    return g_test_run();
}
