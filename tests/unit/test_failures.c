/* Where failures start and end, and the runs that it takes to say so. */
#include "tests/support/scene.h"

static void test_a_crash_starts_and_ends(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    Track *track = scene_case(scene, "m");
    scene->line->head = 1;
    scene_try(track, 0, CRASH, 0, ENOUGH_TRIES);
    scene_try(track, 1, CRASH, ENOUGH_TRIES, 0);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open crash 0..1 of m");
    scene->line->head = 2;
    scene_try(track, 2, CRASH, 0, 1);
    EXPECT(scene_wants(scene), "9 tries 2 of m");
    scene_try(track, 2, CRASH, 0, 9);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_steps(scene), "crash 0..1, fixed at 2");
}

static void test_a_parent_needs_clean_runs_before_its_child_is_blamed(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *track = scene_case(scene, "m");
    scene_try(track, 0, CRASH, 0, 1);
    scene_try(track, 1, CRASH, ENOUGH_TRIES, 0);
    EXPECT(scene_wants(scene), "9 tries 0 of m");
}

static void test_one_killed_process_is_no_crash(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *track = scene_case(scene, "m");
    scene_try(track, 0, CRASH, 0, 1);
    scene_try(track, 1, CRASH, 1, 1);
    EXPECT(scene_wants(scene), "39 tries 1 of m");
    scene_try(track, 1, CRASH, 0, 39);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "");
}

static void test_a_flaky_crash_needs_the_tries_of_its_rate(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *track = scene_case(scene, "m");
    guint tries = 2 * failure_tries(8, 32);
    g_assert_cmpuint(tries, >, 48); /* (3/4)^48 is one in a million */
    scene_try(track, 0, CRASH, 0, (int)tries - 1);
    scene_try(track, 1, CRASH, 8, 24);
    EXPECT(scene_wants(scene), "1 tries 0 of m");
    scene_try(track, 0, CRASH, 0, 1);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open crash 0..1 of m");
    g_assert_true(g_str_has_prefix(scene_told(scene, 1)->finding->message, "now and then"));
}

static void test_an_outage_blames_no_commit(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *track = scene_case(scene, "m");
    g_autoptr(CaseResult) clean = scene_result(track);
    runs_add(&scene_try(track, 0, CRASH, ENOUGH_TRIES, 0)->earlier, clean, true);
    scene_try(track, 1, CRASH, ENOUGH_TRIES, 0);
    EXPECT(scene_wants(scene), "");
    g_assert_nonnull(strstr(((const Books *)scene->books->pdata[1])->trouble, "it ran before"));
    EXPECT(scene_tell(scene), "");
}

static void test_a_failure_that_came_and_went_in_one_night_is_left_alone(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = scene_case(scene, "m");
    scene_try(track, 0, CRASH, 0, 1);
    scene_try(track, 4, CRASH, ENOUGH_TRIES, 0);
    scene_try(track, 8, CRASH, 0, 1);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "");
}

static void test_each_check_has_its_own_start(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    Track *track = scene_case(scene, "m");
    for (int at = 0; at <= 2; at++) {
        for (int run = 0; run < ENOUGH_TRIES; run++) {
            g_autoptr(CaseResult) result = scene_result(track);
            case_result_add_check(result, "first", at < 1, "wrong");
            case_result_add_check(result, "second", at < 2, "wrong");
            scene_put(scene, track, at, result);
        }
    }
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_tell(scene), "#1 open failed_check 0..1 of m; #2 open failed_check 1..2 of m");
}

static void test_a_broken_build_has_to_fail_twice(void)
{
    g_autoptr(Scene) scene = scene_new(1);
    Track *builds = scene->line->builds;
    scene_try(builds, 0, CRASH, 0, 1);
    scene_try(builds, 1, CRASH, 1, 0);
    EXPECT(scene_wants(scene), "1 tries 1 of builds");
    scene_try(builds, 1, CRASH, 1, 0);
    EXPECT(scene_wants(scene), "");
    EXPECT(scene_steps(scene), "broken_build 0..1");
    scene_try(builds, 1, CRASH, 0, 1);
    EXPECT(scene_steps(scene), "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_a_crash_starts_and_ends);
    ADD_TEST(test_a_parent_needs_clean_runs_before_its_child_is_blamed);
    ADD_TEST(test_one_killed_process_is_no_crash);
    ADD_TEST(test_a_flaky_crash_needs_the_tries_of_its_rate);
    ADD_TEST(test_an_outage_blames_no_commit);
    ADD_TEST(test_a_failure_that_came_and_went_in_one_night_is_left_alone);
    ADD_TEST(test_each_check_has_its_own_start);
    ADD_TEST(test_a_broken_build_has_to_fail_twice);
    return g_test_run();
}
