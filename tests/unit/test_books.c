/* What is left of each slowdown, and what no step explains. */
#include "tests/support/scene.h"

#include <math.h>

static void test_a_gain_pays_in_its_own_rows(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 600 b 400", "a 500 b 400");
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 100, fixed at 3; improvement 1..2 b -100; improvement 2..3 a -100");
}

static void test_a_gain_pays_no_later_slowdown(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 400 b 500", "a 500 b 500");
    EXPECT(scene_steps(scene), "improvement 0..1 a -100; slowdown 1..2 a 100");
}

static void test_a_gain_pays_the_lines_that_it_takes_back_first(void)
{
    for (int by_lines = 0; by_lines < 2; by_lines++) {
        g_autoptr(Scene) scene = scene_new(3);
        SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 700 b 500", "a 600 b 500");
        scene->diffs[1] = "+first";
        scene->diffs[2] = "+second";
        scene->diffs[3] = by_lines ? "-first" : "+third";
        EXPECT(
            scene_steps(scene),
            by_lines
                ? "slowdown 0..1 a 100, fixed at 3; slowdown 1..2 a 100; improvement 2..3 a -100"
                : "slowdown 0..1 a 100; slowdown 1..2 a 100, fixed at 3; improvement 2..3 a -100");
    }
}

static void test_a_gain_pays_the_slowdown_of_its_own_size(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 540 b 500", "a 640 b 500", "a 600 b 500");
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 40, fixed at 3; slowdown 1..2 a 100; improvement 2..3 a -40");
}

static void test_a_partial_fix_leaves_the_rest(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    Track *track = SCENE_HISTORY(scene, "m", "a 500 b 500", "a 900 b 500", "a 510 b 500");
    EXPECT(scene_steps(scene), "slowdown 0..1 a 400, 10 left; improvement 1..2 a -390");
    scene_measure(scene, track, 3, "a 503 b 500");
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 400, fixed at 3; improvement 1..2 a -390; improvement 2..3 a -7");
}

static void test_what_is_owed_moves_with_the_work(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    Track *track = SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 500 b 600");
    EXPECT(scene_steps(scene), "slowdown 0..1 a 100; moved 1..2 b");
    scene_measure(scene, track, 3, "a 500 b 500");
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 100, fixed at 3; moved 1..2 b; improvement 2..3 b -100");
}

static void test_a_gain_pays_no_more_than_the_total_fell(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 500 b 570");
    EXPECT(scene_steps(scene), "slowdown 0..1 a 100, 70 left; improvement 1..2 a -30");
}

static void test_what_is_owed_follows_a_rename(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    Track *track = SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "x 600 b 500");
    EXPECT(scene_steps(scene), "slowdown 0..1 a 100; moved 1..2 x");
    scene_measure(scene, track, 3, "x 500 b 500");
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 100, fixed at 3; moved 1..2 x; improvement 2..3 x -100");
}

static void test_a_reverted_fix_opens_its_slowdown_again(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 500 b 500", "a 600 b 500");
    scene->diffs[1] = "+culprit";
    scene->diffs[2] = "+cache";
    scene->diffs[3] = "-cache";
    EXPECT(scene_steps(scene), "slowdown 0..1 a 100; improvement 1..2 a -100; restored 2..3 a 100");
}

static void test_a_culprit_that_lands_again_is_a_new_one(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 500 b 500", "a 600 b 500");
    scene->diffs[1] = scene->diffs[3] = "+culprit";
    scene->diffs[2] = "-culprit";
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 100, fixed at 2; improvement 1..2 a -100; slowdown 2..3 a 100");
}

static void test_undoing_a_gain_is_a_slowdown_unless_that_was_a_culprit(void)
{
    for (int is_culprit = 0; is_culprit < 2; is_culprit++) {
        g_autoptr(Scene) scene = scene_new(2);
        SCENE_HISTORY(scene, "m", "a 500 b 500", "a 400 b 500", "a 500 b 500");
        if (is_culprit)
            SCENE_HISTORY(scene, "n", "a 500 b 500", "a 700 b 500", "a 500 b 500");
        scene->diffs[1] = "+trade";
        scene->diffs[2] = "-trade";
        EXPECT(scene_steps(scene), is_culprit
                                       ? "improvement 0..1 a -100; restored 1..2 a 100; "
                                         "slowdown 0..1 a 200, fixed at 2; improvement 1..2 a -200"
                                       : "improvement 0..1 a -100; slowdown 1..2 a 100");
    }
}

static void test_bringing_back_an_output_may_cost_what_it_did(void)
{
    static const struct {
        const char *costs;
        gint64 output;
        const char *steps;
    } CASES[] = {
        {"a 500 b 500", 1, "changed_output 0..1 a -100; restored 1..2 a 100"},
        {"a 550 b 500", 1, "changed_output 0..1 a -100; slowdown 1..2 a 150, 50 left"},
        {"a 500 b 500", 2, "changed_output 0..1 a -100; slowdown 1..2 a 100"},
        {"a 500 b 500", 3, "changed_output 0..1 a -100; slowdown 1..2 a 100"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Scene) scene = scene_new(2);
        Track *track = scene_case(scene, "m");
        scene_measure(scene, track, 0, "a 500 b 500")->output = 1;
        scene_measure(scene, track, 1, "a 400 b 500")->output = 2;
        scene_measure(scene, track, 2, CASES[i].costs)->output = CASES[i].output;
        EXPECT(scene_steps(scene), CASES[i].steps);
    }
}

static void test_a_commit_that_restores_an_output_may_also_be_a_fix(void)
{
    g_autoptr(Scene) scene = scene_new(3);
    Track *track = scene_case(scene, "m");
    scene_measure(scene, track, 0, "a 500 b 500")->output = 1;
    scene_measure(scene, track, 1, "a 520 b 500")->output = 1;
    scene_measure(scene, track, 2, "a 520 b 400")->output = 2;
    scene_measure(scene, track, 3, "a 500 b 500")->output = 1;
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 20, fixed at 3; changed_output 1..2 b -100; restored 2..3 b 80");
}

static void test_a_gain_that_fails_a_check_fixes_nothing(void)
{
    g_autoptr(Scene) scene = scene_new(2);
    Track *track = SCENE_HISTORY(scene, "m", "a 500 b 500", "a 600 b 500", "a 500 b 500");
    scene_try(track, 1, "equality", 0, ENOUGH_TRIES);
    runs_clear(&track_point(track, 2)->own);
    track_point(track, 2)->own = (Runs){0};
    scene_try(track, 2, "equality", ENOUGH_TRIES, 0);
    EXPECT(scene_steps(scene),
           "slowdown 0..1 a 100; failed_check 1..2; changed_output 1..2 a -100");
}

/* From revision `from` on, each adds `step` to the pass a. */
static void creep(Scene *scene, Track *track, int from, int to, double a, double step, double b)
{
    for (int at = from; at <= to; at++) {
        g_autofree char *costs = g_strdup_printf("a %g b %g", a + step * (at - from), b);
        scene_measure(scene, track, at, costs);
    }
}

static void test_small_steps_are_drift_from_four_thresholds_on(void)
{
    g_autoptr(Scene) scene = scene_new(6);
    Track *track = scene_case(scene, "m");
    creep(scene, track, 0, 5, 500, 3, 500);
    EXPECT(scene_steps(scene), "");
    creep(scene, track, 6, 6, 518, 0, 500);
    EXPECT(scene_steps(scene), "drift 0..6 18");
    track->baseline = 1;
    EXPECT(scene_steps(scene), "");
}

static void test_steps_neither_make_nor_hide_drift(void)
{
    g_autoptr(Scene) scene = scene_new(9);
    Track *track = scene_case(scene, "m");
    creep(scene, track, 0, 7, 500, 3, 500);
    scene_measure(scene, track, 8, "a 521 b 400");
    scene_measure(scene, track, 9, "a 621 b 400");
    EXPECT(scene_steps(scene), "improvement 7..8 b -100; slowdown 8..9 a 100; drift 0..9 21");
}

static void test_a_gain_in_its_rows_closes_drift(void)
{
    g_autoptr(Scene) scene = scene_new(8);
    Track *track = scene_case(scene, "m");
    scene->line->head = 7;
    creep(scene, track, 0, 7, 500, 3, 500);
    EXPECT(scene_tell(scene), "#1 open drift 0..7 of m");
    scene->line->head = 8;
    scene_measure(scene, track, 8, "a 500 b 500");
    EXPECT(scene_tell(scene), "#1 fixed drift 0..8 of m; #2 noted improvement 7..8 of m");
}

static void test_small_steps_pay_a_slowdown(void)
{
    g_autoptr(Scene) scene = scene_new(5);
    Track *track = SCENE_HISTORY(scene, "m", "a 500 b 500");
    creep(scene, track, 1, 3, 512, -3, 500);
    EXPECT(scene_steps(scene), "slowdown 0..1 a 12, 6 left");
    creep(scene, track, 4, 5, 503, -3, 500);
    EXPECT(scene_steps(scene), "slowdown 0..1 a 12, fixed by 5");
}

enum {
    HISTORIES = 2000,
    COMMITS = 12,
    ROWS = 3,
    LEAST_STEP = 20, /* more than a threshold at any level that a history reaches */
};

/* Commits that change some passes, and reverts of them. `costs` ends as those of the tip. */
static void make_history(Scene *scene, GRand *dice, double *costs)
{
    static const char *const DIFFS[2][COMMITS + 1] = {
        {NULL, "+one..", "+two..", "+three", "+four.", "+five.", "+six..", "+seven", "+eight"},
        {NULL, "-one..", "-two..", "-three", "-four.", "-five.", "-six..", "-seven", "-eight"}};
    Track *track = scene_case(scene, "m");
    double deltas[COMMITS + 1][ROWS] = {0};
    for (int at = 0; at <= COMMITS; at++) {
        int undone =
            at > 1 && g_rand_int_range(dice, 0, 3) == 0 ? g_rand_int_range(dice, 1, at) : 0;
        scene->diffs[at] = undone ? DIFFS[1][undone] : DIFFS[0][at];
        for (int row = 0; row < ROWS && at > 0; row++) {
            int steps = g_rand_boolean(dice) ? g_rand_int_range(dice, -2, 4) : 0;
            costs[row] += deltas[at][row] = undone ? -deltas[undone][row] : LEAST_STEP * steps;
        }
        g_autofree char *text = g_strdup_printf("a %g b %g c %g", costs[0], costs[1], costs[2]);
        scene_measure(scene, track, at, text)->output = g_rand_int_range(dice, 0, 4);
    }
}

static void test_the_books_balance(void)
{
    guint paid = 0;
    for (guint seed = 0; seed < HISTORIES; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(Scene) scene = scene_new(COMMITS);
        double costs[ROWS] = {800, 800, 800};
        make_history(scene, dice, costs);
        if (g_test_verbose())
            g_test_message("seed %u: %s", seed, scene_steps(scene));
        const Books *books = scene_derive(scene)->pdata[1];
        double risen = costs[0] + costs[1] + costs[2] - 800 * ROWS;
        double left = 0;
        double forgiven = 1e-6;
        FOR_EACH (const Step, step, books->steps) {
            for (int row = 0; row < ROWS; row++)
                costs[row] -= step->delta[row + 1] / UNIT;
            left += step->left / UNIT;
            for (guint row = 0; row < step->width; row++)
                left += step->released[row] / UNIT;
            forgiven += step->kind == FINDING_RESTORED ? step->threshold / UNIT : 0;
            g_assert_cmpint(step->kind, !=, FINDING_DRIFT);
            g_assert_cmpfloat(step->left, <=, fmax(step->size, 0) + 1);
            if (step->kind != FINDING_RESTORED)
                g_assert_cmpfloat(step->left, >=, fmin(step->size, 0) - 1);
            if (step->kind == FINDING_SLOWDOWN)
                g_assert_true((step->fixed == NOWHERE) == (step->left >= step->threshold));
            paid += step->fixed != NOWHERE;
        }
        for (int row = 0; row < ROWS; row++)
            g_assert_cmpfloat_with_epsilon(costs[row], 800, 1e-6);
        g_assert_cmpfloat_with_epsilon(left, risen, forgiven);
    }
    g_assert_cmpuint(paid, >, HISTORIES);
}

/* Steps of any size upwards: what no finding holds stays under what drift needs. */
static void test_nothing_large_is_left_unexplained(void)
{
    for (guint seed = 0; seed < HISTORIES; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(Scene) scene = scene_new(COMMITS);
        Track *track = scene_case(scene, "m");
        int a = 500;
        int b = 500;
        for (int at = 0; at <= COMMITS; at++) {
            *(g_rand_boolean(dice) ? &a : &b) += at > 0 ? g_rand_int_range(dice, 0, 7) : 0;
            creep(scene, track, at, at, a, 0, b);
        }
        const Books *books = scene_derive(scene)->pdata[1];
        double unexplained = a + b - 1000;
        bool drifts = false;
        FOR_EACH (const Step, step, books->steps) {
            unexplained -= step->left / UNIT;
            drifts |= step->kind == FINDING_DRIFT;
        }
        g_assert_cmpfloat(unexplained, >, -1e-6);
        g_assert_cmpfloat(unexplained, <, drifts ? 1e-6 : DRIFT_THRESHOLDS * 0.004 * (a + b));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(test_a_gain_pays_in_its_own_rows);
    ADD_TEST(test_a_gain_pays_no_later_slowdown);
    ADD_TEST(test_a_gain_pays_the_lines_that_it_takes_back_first);
    ADD_TEST(test_a_gain_pays_the_slowdown_of_its_own_size);
    ADD_TEST(test_a_partial_fix_leaves_the_rest);
    ADD_TEST(test_what_is_owed_moves_with_the_work);
    ADD_TEST(test_a_gain_pays_no_more_than_the_total_fell);
    ADD_TEST(test_what_is_owed_follows_a_rename);
    ADD_TEST(test_a_reverted_fix_opens_its_slowdown_again);
    ADD_TEST(test_a_culprit_that_lands_again_is_a_new_one);
    ADD_TEST(test_undoing_a_gain_is_a_slowdown_unless_that_was_a_culprit);
    ADD_TEST(test_bringing_back_an_output_may_cost_what_it_did);
    ADD_TEST(test_a_commit_that_restores_an_output_may_also_be_a_fix);
    ADD_TEST(test_a_gain_that_fails_a_check_fixes_nothing);
    ADD_TEST(test_small_steps_are_drift_from_four_thresholds_on);
    ADD_TEST(test_steps_neither_make_nor_hide_drift);
    ADD_TEST(test_a_gain_in_its_rows_closes_drift);
    ADD_TEST(test_small_steps_pay_a_slowdown);
    ADD_TEST(test_the_books_balance);
    ADD_TEST(test_nothing_large_is_left_unexplained);
    return g_test_run();
}
