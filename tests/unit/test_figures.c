/* Seeded properties of the stored figures. */
#include "schema/result.h"
#include "schema/store/figures.h"

#include <math.h>

static double any_value(GRand *dice)
{
    double size = pow(10, g_rand_double_range(dice, -3, 18));
    const double values[] = {
        0,    floor(size), floor(size) / 1e9,
        size, -size,       ldexp(g_rand_double(dice), g_rand_int_range(dice, -1074, 1024))};
    return values[g_rand_int_range(dice, 0, G_N_ELEMENTS(values))];
}

static void test_figures_come_back_exactly(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    Figures figures = {0};
    for (int round = 0; round < 2000; round++) {
        g_autoptr(CaseResult) result = case_result_new("p", "m", "time", "");
        g_autoptr(GPtrArray) slots = g_ptr_array_new();
        for (int slot = g_rand_int_range(dice, 0, 20); slot > 0; slot--) {
            g_autofree char *pass = g_strdup_printf("%d", slot);
            for (int repeat = g_rand_int_range(dice, 0, 4); repeat > 0; repeat--)
                case_result_add(result, pass, "x", any_value(dice));
            g_ptr_array_add(slots, (gpointer)case_result_find(result, pass, "x"));
        }
        g_autofree char *text = figures_write(slots);
        g_autoptr(json_t) json = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
        g_assert_true(json_is_array(json));
        figures_read(&figures, text, G_MAXUINT);
        for (guint slot = 0; slot < slots->len; slot++) {
            const Series *series = slots->pdata[slot];
            Samples samples = figures_at(&figures, slot);
            g_assert_cmpuint(samples.count, ==, series ? series->values->len : 0);
            for (guint i = 0; series && i < samples.count; i++)
                g_assert_cmpfloat(samples.values[i], ==, g_array_index(series->values, double, i));
        }
    }
    figures_clear(&figures);
}

static void test_damaged_figures_stay_in_bounds(void)
{
    static const char LETTERS[] = "[[]],,0123456789e-.nul";
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (int round = 0; round < 20000; round++) {
        guint length = g_rand_int_range(dice, 0, 30);
        g_autofree char *text = g_malloc0(length + 1);
        for (guint i = 0; i < length; i++)
            text[i] = LETTERS[g_rand_int_range(dice, 0, sizeof LETTERS - 1)];
        Figures figures = {0};
        figures_read(&figures, text, G_MAXUINT);
        guint count = 0;
        for (guint slot = 0; slot <= length; slot++)
            count += figures_at(&figures, slot).count;
        g_assert_cmpuint(count, <=, length);
        figures_clear(&figures);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/figures/exact", test_figures_come_back_exactly);
    g_test_add_func("/figures/damaged", test_damaged_figures_stay_in_bounds);
    return g_test_run();
}
