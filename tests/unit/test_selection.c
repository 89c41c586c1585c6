#include "passes/coverage/selection.h"

#define SEED 18
#define ROUNDS 300

static GPtrArray *draw_needs(GRand *random, guint count, guint models, double density)
{
    GPtrArray *needs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (needs->len < count) {
        GArray *need = g_array_new(FALSE, FALSE, sizeof(guint));
        while (need->len == 0)
            for (guint model = 0; model < models; model++)
                if (g_rand_double(random) < density)
                    g_array_append_val(need, model);
        g_ptr_array_add(needs, need);
    }
    return needs;
}

static bool meets_all(const GPtrArray *needs, const bool *chosen)
{
    for (guint n = 0; n < needs->len; n++) {
        const GArray *need = needs->pdata[n];
        bool is_met = false;
        for (guint i = 0; i < need->len; i++)
            is_met |= chosen[g_array_index(need, guint, i)];
        if (!is_met)
            return false;
    }
    return true;
}

static void test_as_small_as_any_subset(void)
{
    enum {
        MODELS = 9
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GPtrArray) needs = draw_needs(random, round % 30, MODELS, 0.3);
        int fewest = MODELS;
        for (guint subset = 0; subset < 1U << MODELS; subset++) {
            bool chosen[MODELS];
            for (guint model = 0; model < MODELS; model++)
                chosen[model] = subset >> model & 1;
            if (meets_all(needs, chosen))
                fewest = MIN(fewest, __builtin_popcount(subset));
        }
        bool is_proven;
        g_autofree bool *found = selection_smallest(needs, MODELS, &is_proven);
        g_assert_true(is_proven && meets_all(needs, found));
        for (guint model = 0; model < MODELS; model++)
            fewest -= found[model];
        g_assert_cmpint(fewest, ==, 0);
    }
}

static void test_a_cut_search_keeps_nothing_needless(void)
{
    enum {
        MODELS = 300
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GPtrArray) needs = draw_needs(random, 2000, MODELS, 0.05);
    bool is_proven;
    g_autofree bool *found = selection_smallest(needs, MODELS, &is_proven);
    g_assert_false(is_proven);
    g_assert_true(meets_all(needs, found));
    for (guint model = 0; model < MODELS; model++) {
        bool was_chosen = found[model];
        found[model] = false;
        g_assert_cmpint(meets_all(needs, found), ==, !was_chosen);
        found[model] = was_chosen;
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/selection/smallest", test_as_small_as_any_subset);
    g_test_add_func("/selection/cut", test_a_cut_search_keeps_nothing_needless);
    return g_test_run();
}
