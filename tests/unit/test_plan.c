/* Each rule of the planner, and their order. */
#include "tests/support/scene.h"

#define FAST "a 500 b 500"
#define SLOW "a 600 b 500"

static Track *slowed_case(Scene *scene, const char *model, int repeats)
{
    Track *track = scene_case(scene, model);
    scene_repeat(scene, track, 0, repeats, FAST);
    scene_repeat(scene, track, scene->line->head, repeats, SLOW);
    return track;
}

static void test_the_head_goes_first_with_the_last_night_and_the_baseline(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = scene_case(scene, "m");
    Track *other = scene_case(scene, "n");
    track->start = track->last = 5;
    EXPECT(scene_wants(scene), "result 8 of m n; result 5 of m; result 0 of m n");
    for (int at = 0; at <= 8; at++) {
        scene_repeat(scene, track, at, 1, FAST);
        scene_repeat(scene, other, at, 1, FAST);
    }
    EXPECT(scene_wants(scene), "");
}

/* A slowdown at 3 has been told, and the case has new terms: only the anchors have points. */
static Track *tell_and_forget(Scene *scene)
{
    Track *track = scene_case(scene, "m");
    scene->line->head = 4;
    for (int at = 0; at <= 4; at++)
        scene_measure(scene, track, at, at < 3 ? FAST : SLOW);
    EXPECT(scene_tell(scene), "#1 open slowdown 2..3 of m");
    g_ptr_array_set_size(track->points, 0);
    scene->line->head = 8;
    scene_repeat(scene, track, 0, 1, FAST);
    scene_repeat(scene, track, 4, 1, SLOW);
    scene_repeat(scene, track, 8, 1, SLOW);
    return track;
}

static void test_an_open_finding_needs_both_its_ends(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = tell_and_forget(scene);
    EXPECT(scene_wants(scene), "result 2 of m; result 3 of m");
    scene_repeat(scene, track, 2, 1, FAST);
    scene_repeat(scene, track, 3, 1, SLOW);
    EXPECT(scene_wants(scene), "");
}

static void test_an_accepted_finding_before_the_baseline_needs_nothing(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = tell_and_forget(scene);
    g_ptr_array_remove_index(track->points, 0);
    track->baseline = 4;
    EXPECT(scene_wants(scene), "result 2 of m; result 3 of m");
    scene_accept(scene, 1);
    EXPECT(scene_wants(scene), "");
}

static GStrv only_the_sixth(void)
{
    static char *commits[] = {"commit6", NULL};
    return commits;
}

static GStrv undoing(gpointer data G_GNUC_UNUSED, const char *from G_GNUC_UNUSED,
                     const char *good G_GNUC_UNUSED, const char *bad)
{
    return g_str_equal(bad, "commit3") ? only_the_sixth() : NULL;
}

static void test_a_commit_that_takes_back_a_culprit_is_measured(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = tell_and_forget(scene);
    scene_repeat(scene, track, 2, 1, FAST);
    scene_repeat(scene, track, 3, 1, SLOW);
    scene->line->commits.undoing = undoing;
    EXPECT(scene_wants(scene), "result 6 of m");
}

static void test_the_culprit_of_another_case_is_tried_even_past_the_budget(void)
{
    g_autoptr(Scene) scene = scene_new(16);
    Track *first = slowed_case(scene, "m", ENOUGH_REPEATS);
    Track *second = slowed_case(scene, "n", 1);
    scene_measure(scene, first, 2, FAST);
    scene_measure(scene, first, 3, SLOW);
    scene->line->may_bisect = false;
    EXPECT(scene_wants(scene), "result 3 of n");
    scene_repeat(scene, second, 3, 1, SLOW);
    EXPECT(scene_wants(scene), "result 2 of n");
}

static void test_a_suspect_is_repeated_until_it_is_decided(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *track = scene_case(scene, "m");
    static const char *const WANTS[] = {[1] = "2 repeats 0..1 of m",
                                        [2] = "4 repeats 0..1 of m",
                                        [4] = "6 repeats 0..1 of m",
                                        [6] = ""};
    for (int repeats = 1; repeats <= 6; repeats += MIN(repeats, 2)) {
        scene_repeat(scene, track, 0, repeats, FAST);
        scene_repeat(scene, track, 1, repeats, "a 510 b 500");
        EXPECT(scene_wants(scene), WANTS[repeats]);
    }
}

static void test_only_a_few_cheap_cases_go_ahead(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *dear = scene_case(scene, "dear");
    scene_repeat(scene, dear, 0, 1, "a 5000 b 5000");
    scene_repeat(scene, dear, 8, 1, "a 6000 b 5000");
    for (const char *name = "mnopq"; *name; name++)
        slowed_case(scene, (char[]){*name, 0}, 1);
    EXPECT(scene_wants(scene), "2 repeats 0..8 of m n o p");
}

static void test_two_builds_of_different_jobs_prove_nothing(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    slowed_case(scene, "m", ENOUGH_REPEATS);
    line_set_artifact(scene->line, 0, "older", scene->line->job - 1);
    EXPECT(scene_wants(scene), "rebuild 0..1 of m");
}

static void test_a_failure_without_a_start_is_sought_twice_as_far_back(void)
{
    g_autoptr(Scene) scene = scene_new(20);
    Track *track = scene_case(scene, "m");
    track->first = track->last = track->start = track->baseline = NOWHERE;
    static const int TRIED[] = {20, 19, 18, 16, 12, 4, 0};
    for (guint i = 0; i < G_N_ELEMENTS(TRIED); i++) {
        g_autofree char *want = g_strdup_printf("result %d of m", TRIED[i]);
        EXPECT(scene_wants(scene), want);
        scene_try(track, TRIED[i], CRASH, ENOUGH_TRIES, 0);
    }
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_steps(scene), "crash -1..0");
}

static bool is_merge(gpointer data G_GNUC_UNUSED, const char *good G_GNUC_UNUSED,
                     const char *bad G_GNUC_UNUSED)
{
    return true;
}

static void test_a_merge_is_opened_where_a_gain_may_hide_a_loss(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    SCENE_HISTORY(scene, "m", FAST, SLOW, "a 400 b 600");
    scene->line->commits.may_open = is_merge;
    EXPECT(scene_wants(scene), "commits 1..2 of m");
}

static void test_a_step_is_halved_while_the_budget_lasts(void)
{
    g_autoptr(Scene) scene = scene_new(16);
    Track *track = slowed_case(scene, "m", 2);
    EXPECT(scene_wants(scene), "result 8 of m");
    scene_measure(scene, track, 8, SLOW);
    EXPECT(scene_wants(scene), "result 4 of m");
    scene_measure(scene, track, 0, FAST);
    scene->line->may_bisect = false;
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open slowdown 0..8 of m");
    g_assert_true(scene_told(scene, 1)->finding->unfinished);
    g_assert_false(scene_told(scene, 1)->finding->proven);
}

static GStrv touching(gpointer data G_GNUC_UNUSED, const Track *track G_GNUC_UNUSED,
                      const char *pass, const char *good G_GNUC_UNUSED,
                      const char *bad G_GNUC_UNUSED)
{
    return g_str_equal(pass, "a") ? only_the_sixth() : NULL;
}

static void test_a_commit_that_touches_the_pass_takes_two_builds(void)
{
    g_autoptr(Scene) scene = scene_new(100);
    Track *track = slowed_case(scene, "m", 2);
    scene->line->commits.touching = touching;
    for (int build = 0; build < 2; build++) {
        g_autoptr(GPtrArray) wants = plan(scene->line, scene_derive(scene));
        int at = ((const Want *)wants->pdata[0])->at;
        scene_measure(scene, track, at, at < 6 ? FAST : SLOW);
    }
    EXPECT(scene_steps(scene), "slowdown 5..6 a 100");
}

static void test_a_case_in_trouble_holds_up_no_other(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    scene_case(scene, "m")->trouble = g_strdup("its machine is down");
    slowed_case(scene, "n", 2);
    EXPECT(scene_wants(scene), "result 4 of n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_the_head_goes_first_with_the_last_night_and_the_baseline);
    ADD_TEST(test_an_open_finding_needs_both_its_ends);
    ADD_TEST(test_an_accepted_finding_before_the_baseline_needs_nothing);
    ADD_TEST(test_a_commit_that_takes_back_a_culprit_is_measured);
    ADD_TEST(test_the_culprit_of_another_case_is_tried_even_past_the_budget);
    ADD_TEST(test_a_suspect_is_repeated_until_it_is_decided);
    ADD_TEST(test_only_a_few_cheap_cases_go_ahead);
    ADD_TEST(test_two_builds_of_different_jobs_prove_nothing);
    ADD_TEST(test_a_failure_without_a_start_is_sought_twice_as_far_back);
    ADD_TEST(test_a_merge_is_opened_where_a_gain_may_hide_a_loss);
    ADD_TEST(test_a_step_is_halved_while_the_budget_lasts);
    ADD_TEST(test_a_commit_that_touches_the_pass_takes_two_builds);
    ADD_TEST(test_a_case_in_trouble_holds_up_no_other);
    return g_test_run();
}
