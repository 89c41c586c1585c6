/* Which steps make one finding, what is news, and what an acceptance covers. */
#include "tests/support/scene.h"

#define FAST "a 500 b 500"
#define SLOW "a 600 b 500"

static void test_cases_with_one_culprit_share_a_finding(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    SCENE_HISTORY(scene, "m", FAST, SLOW, SLOW);
    SCENE_HISTORY(scene, "n", FAST, "a 500 b 700", "a 500 b 700");
    SCENE_HISTORY(scene, "o", FAST, FAST, SLOW);
    EXPECT(scene_tell(scene), "#1 open slowdown 0..1 of m n; #2 open slowdown 1..2 of o");
    EXPECT(finding_lead(scene_told(scene, 1)->finding)->model, "n");
    EXPECT(scene_tell(scene), "");
}

static void test_a_wider_step_joins_a_culprit_that_explains_it(void)
{
    static const char *const CASES[][2] = {
        {"a 610 b 500", "#1 open slowdown 0..1 of m n"},
        {"a 900 b 500", "#1 open slowdown 0..1 of m; #2 open slowdown 0..2 of n"},
        {"a 500 b 600", "#1 open slowdown 0..1 of m; #2 open slowdown 0..2 of n"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Scene) scene = scene_new(2);
        SCENE_HISTORY(scene, "m", FAST, SLOW, SLOW);
        Track *blind = SCENE_HISTORY(scene, "n", FAST);
        scene_try(blind, 1, CRASH, ENOUGH_TRIES, 0);
        scene_measure(scene, blind, 2, CASES[i][0]);
        EXPECT(scene_tell(scene), CASES[i][1]);
    }
}

static void test_a_range_keeps_its_id_as_it_narrows(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    Track *track = SCENE_HISTORY(scene, "m", FAST);
    scene_measure(scene, track, 3, "a 700 b 600");
    scene->line->may_bisect = false;
    EXPECT(scene_tell(scene), "#1 open slowdown 0..3 of m");
    scene_measure(scene, track, 1, "a 500 b 600");
    scene_measure(scene, track, 2, "a 700 b 600");
    EXPECT(scene_tell(scene), "#2 open slowdown 0..1 of m; #1 open slowdown 1..2 of m");
}

static void test_a_range_without_a_step_is_withdrawn(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    Track *track = SCENE_HISTORY(scene, "m", FAST);
    scene_measure(scene, track, 2, "a 506 b 500");
    scene->line->may_bisect = false;
    EXPECT(scene_tell(scene), "#1 open slowdown 0..2 of m");
    scene_measure(scene, track, 1, "a 503 b 500");
    EXPECT(scene_tell(scene), "#1 withdrawn slowdown 0..2 of");
}

static void test_a_finding_shows_what_is_left_until_its_last_case_is_fixed(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    scene->line->head = 2;
    Track *first = SCENE_HISTORY(scene, "m", FAST, "a 900 b 500", FAST);
    Track *second = SCENE_HISTORY(scene, "n", FAST, SLOW, "a 540 b 500");
    EXPECT(scene_tell(scene), "#1 open slowdown 0..1 of m n; #2 noted improvement 1..2 of m n");
    const Finding *finding = scene_told(scene, 1)->finding;
    g_assert_cmpuint(finding_count_cases(finding), ==, 1);
    g_assert_cmpfloat_with_epsilon(change_delta(finding_lead(finding)), 40 * UNIT, 1);
    scene->line->head = 3;
    scene_measure(scene, first, 3, FAST);
    scene_measure(scene, second, 3, FAST);
    EXPECT(scene_tell(scene), "#1 fixed slowdown 0..1 of m n; #3 noted improvement 2..3 of n");
    EXPECT(scene_told(scene, 1)->finding->fixed_at, "commit3");
}

static void test_a_fixed_finding_opens_again_when_its_fix_is_reverted(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    scene->line->head = 2;
    scene->diffs[2] = "+cache";
    scene->diffs[3] = "-cache";
    Track *track = SCENE_HISTORY(scene, "m", FAST, SLOW, FAST);
    EXPECT(scene_tell(scene), "#1 fixed slowdown 0..1 of m; #2 noted improvement 1..2 of m");
    scene->line->head = 3;
    scene_measure(scene, track, 3, SLOW);
    EXPECT(scene_tell(scene), "#1 open slowdown 0..1 of m; #3 noted restored 2..3 of m");
}

static void test_an_acceptance_covers_other_cases_up_to_its_cost(void)
{
    static const char *const CASES[][2] = {
        {"a 6200 b 5000", "#1 accepted slowdown 0..1 of m n"},
        {"a 6300 b 5000", "#1 open slowdown 0..1 of m n"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Scene) scene = scene_new(1);
        SCENE_HISTORY(scene, "m", FAST, SLOW);
        scene_tell(scene);
        scene_accept(scene, 1);
        SCENE_HISTORY(scene, "n", "a 5000 b 5000", CASES[i][0]);
        EXPECT(scene_tell(scene), CASES[i][1]);
    }
}

/* A gate found that these lines cost `costs`, and that was accepted. */
static void accept_at_a_gate(Scene *scene, const char *diff, const char *costs)
{
    g_autoptr(Scene) gate = scene_new(1);
    SCENE_HISTORY(gate, "m", FAST, costs);
    scene_tell(gate);
    scene_accept(gate, 1);
    Decision *decision = g_ptr_array_steal_index(gate->line->decisions, 0);
    Finding *finding = decision->finding;
    finding->id = ++scene->findings;
    finding->origin = ORIGIN_COMPARISON;
    g_free(finding->bad);
    finding->bad = g_strdup("topic");
    g_ptr_array_add(scene->line->decisions, decision);
    g_autofree char *text = g_strconcat("diff a/pass.c\n@@\n", diff, NULL);
    Patch *patch = patch_new();
    patch_add_diff(patch, text);
    patch_table_put(scene->patches, finding->good, finding->bad, patch);
}

static void test_an_acceptance_follows_its_change_to_the_branch(void)
{
    static const char *const CASES[][3] = {
        {"+wanted", SLOW, "#2 accepted slowdown 0..1 of m"},
        {"+wanted", "a 510 b 500", "#2 open slowdown 0..1 of m"},
        {"+another", SLOW, "#2 open slowdown 0..1 of m"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Scene) scene = scene_new(1);
        accept_at_a_gate(scene, CASES[i][0], CASES[i][1]);
        scene->diffs[1] = "+wanted";
        SCENE_HISTORY(scene, "m", FAST, SLOW);
        EXPECT(scene_tell(scene), CASES[i][2]);
    }
}

static void test_a_change_that_lands_again_has_to_be_accepted_again(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    scene->diffs[1] = scene->diffs[3] = "+wanted";
    scene->diffs[2] = "-wanted";
    scene->line->head = 1;
    Track *track = SCENE_HISTORY(scene, "m", FAST, SLOW);
    scene_tell(scene);
    scene_accept(scene, 1);
    scene->line->head = 3;
    scene_measure(scene, track, 2, FAST);
    scene_measure(scene, track, 3, SLOW);
    EXPECT(scene_tell(scene), "#1 fixed slowdown 0..1 of m; #2 noted improvement 1..2 of m; "
                              "#3 open slowdown 2..3 of m");
}

static void test_a_change_that_lands_twice_in_one_night_is_covered_once(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    accept_at_a_gate(scene, "+wanted", SLOW);
    scene->diffs[1] = scene->diffs[3] = "+wanted";
    scene->diffs[2] = "-wanted";
    SCENE_HISTORY(scene, "m", FAST, SLOW, FAST, SLOW);
    EXPECT(scene_tell(scene), "#2 fixed slowdown 0..1 of m; #3 noted improvement 1..2 of m; "
                              "#4 open slowdown 2..3 of m");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_cases_with_one_culprit_share_a_finding);
    ADD_TEST(test_a_wider_step_joins_a_culprit_that_explains_it);
    ADD_TEST(test_a_range_keeps_its_id_as_it_narrows);
    ADD_TEST(test_a_range_without_a_step_is_withdrawn);
    ADD_TEST(test_a_finding_shows_what_is_left_until_its_last_case_is_fixed);
    ADD_TEST(test_a_fixed_finding_opens_again_when_its_fix_is_reverted);
    ADD_TEST(test_an_acceptance_covers_other_cases_up_to_its_cost);
    ADD_TEST(test_an_acceptance_follows_its_change_to_the_branch);
    ADD_TEST(test_a_change_that_lands_again_has_to_be_accepted_again);
    ADD_TEST(test_a_change_that_lands_twice_in_one_night_is_covered_once);
    return g_test_run();
}
