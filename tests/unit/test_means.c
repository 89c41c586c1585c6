#include "reports/judge/tally.h"
#include "tests/support/scene.h"

enum {
    CASES = 12
};

/* Twelve cases of 1,000 units and more, all judged at revision 0. */
static Scene *corpus_new(int tip)
{
    Scene *scene = scene_new(tip);
    for (int i = 0; i < CASES; i++)
        scene_case(scene, (char[]){(char)('a' + i), '\0'});
    means_add(scene->line, NULL);
    return scene;
}

/* The pass `x` has half of each case, and then `more` thousandths of the case on top. */
static void measure_case(Scene *scene, int i, int at, int repeats, double more)
{
    double half = 500 + 50 * i;
    g_autofree char *costs = g_strdup_printf("x %f y %f", half * (1 + more / 500), half);
    scene_repeat(scene, scene->line->tracks->pdata[i], at, repeats, costs);
}

static void measure_cases(Scene *scene, int count, int at, int repeats, double more)
{
    for (int i = 0; i < count; i++)
        measure_case(scene, i, at, repeats, more);
}

static void small_corpus_has_no_mean(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    for (int i = 0; i < 9; i++)
        scene_case(scene, (char[]){(char)('a' + i), '\0'});
    means_add(scene->line, NULL);
    measure_cases(scene, 9, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, 9, 1, ENOUGH_REPEATS, 3);
    EXPECT(scene_tell(scene), "");
}

static void broad_slowdown_is_found_fixed_and_shown_on_a_case(void)
{
    g_autoptr(Scene) scene = corpus_new(2);
    scene->line->head = 1;
    measure_cases(scene, CASES, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, CASES, 1, ENOUGH_REPEATS, 3);
    EXPECT(scene_tell(scene), "#1 open slowdown 0..1 of (mean)");
    const Finding *finding = scene_told(scene, 1)->finding;
    g_assert_false(model_is_mean(finding_lead(finding)->model));
    EXPECT(finding_lead(finding)->pass, "x");
    g_assert_cmpfloat_with_epsilon(change_share(finding_leading_mean(finding)), 0.003, 1e-6);
    scene->line->head = 2;
    measure_cases(scene, CASES, 2, ENOUGH_REPEATS, 0);
    EXPECT(scene_tell(scene),
           "#1 fixed slowdown 0..1 of (mean); #2 noted improvement 1..2 of (mean)");
}

static void under_its_threshold_is_nothing(void)
{
    g_autoptr(Scene) scene = corpus_new(1);
    measure_cases(scene, CASES, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, CASES, 1, ENOUGH_REPEATS, 1.5);
    EXPECT(scene_tell(scene), "");
}

static void sample_goes_ahead_and_the_rest_follow_once(void)
{
    g_autoptr(Scene) scene = corpus_new(2);
    measure_cases(scene, CASES, 0, 1, 0);
    measure_cases(scene, CASES, 2, 1, 3);
    EXPECT(scene_wants(scene), "2 repeats 0..2 of (sample)");
    measure_cases(scene, 8, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, 8, 2, ENOUGH_REPEATS, 3);
    EXPECT(scene_wants(scene), "result 1 of (sample)");
    measure_cases(scene, 8, 1, ENOUGH_REPEATS, 0);
    EXPECT(scene_wants(scene), "result 1 of (mean)");
    for (int i = 8; i < CASES; i++)
        measure_case(scene, i, 1, 1, 0);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open slowdown 1..2 of (mean)");
}

static void mean_is_repeated_where_its_sample_shows_nothing(void)
{
    g_autoptr(Scene) scene = corpus_new(1);
    measure_cases(scene, CASES, 0, 1, 0);
    measure_cases(scene, CASES, 1, 1, 3.9);
    measure_cases(scene, 8, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, 8, 1, ENOUGH_REPEATS, 1.5);
    EXPECT(scene_wants(scene), "2 repeats 0..1 of (mean)");
}

static void one_dear_case_vouches_for_the_mean(void)
{
    g_autoptr(Scene) scene = corpus_new(1);
    measure_cases(scene, CASES, 0, 1, 0);
    measure_cases(scene, CASES, 1, 1, 0);
    measure_case(scene, 3, 0, ENOUGH_REPEATS, 0);
    measure_case(scene, 3, 1, ENOUGH_REPEATS, 100);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open slowdown 0..1 of d (mean)");
    g_assert_null(finding_leading_mean(scene_told(scene, 1)->finding));
}

static void case_without_figures_is_no_step(void)
{
    g_autoptr(Scene) scene = corpus_new(1);
    measure_cases(scene, CASES, 0, ENOUGH_REPEATS, 0);
    measure_cases(scene, CASES - 1, 1, ENOUGH_REPEATS, 0);
    scene_try(scene->line->tracks->pdata[CASES - 1], 1, CRASH, ENOUGH_TRIES, 0);
    EXPECT(scene_steps(scene), "crash 0..1");
}

static void steps_of_the_mean_are_no_drift_of_its_cases(void)
{
    g_autoptr(Scene) scene = corpus_new(8);
    for (int at = 0; at <= 8; at++)
        measure_cases(scene, CASES, at, ENOUGH_REPEATS, 3 * at);
    g_assert_null(strstr(scene_steps(scene), "drift"));
    g_assert_nonnull(strstr(scene_steps(scene), "slowdown 7..8"));
}

static void verdict_has_the_mean_and_who_moved(void)
{
    g_autoptr(Scene) scene = corpus_new(1);
    measure_cases(scene, CASES, 0, 1, 0);
    measure_cases(scene, CASES, 1, 1, 0);
    measure_case(scene, 0, 1, 1, 210);
    measure_case(scene, 1, 1, 1, -100);
    measure_case(scene, 2, 1, 1, -1);
    g_autoptr(Verdict) verdict = verdict_new();
    tally_means(scene_derive(scene), verdict);
    g_autoptr(json_t) json = verdict_to_json(verdict);
    g_autoptr(Verdict) stored = verdict_from_json(json);
    const Mean *mean = stored->means->pdata[0];
    g_assert_cmpfloat_with_epsilon(mean->change, 0.007046, 1e-6); /* (1.21 * 0.9 * 0.999)^(1/12) */
    g_assert_true(mean->low < 0 && mean->high > 0.05);
    g_assert_true(mean->cases == CASES && mean->better == 1 && mean->worse == 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(small_corpus_has_no_mean);
    ADD_TEST(broad_slowdown_is_found_fixed_and_shown_on_a_case);
    ADD_TEST(under_its_threshold_is_nothing);
    ADD_TEST(sample_goes_ahead_and_the_rest_follow_once);
    ADD_TEST(mean_is_repeated_where_its_sample_shows_nothing);
    ADD_TEST(one_dear_case_vouches_for_the_mean);
    ADD_TEST(case_without_figures_is_no_step);
    ADD_TEST(steps_of_the_mean_are_no_drift_of_its_cases);
    ADD_TEST(verdict_has_the_mean_and_who_moved);
    return g_test_run();
}
