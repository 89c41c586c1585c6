/* Statistics, changes, renames, stalls and bisection choices, on numbers alone. */
#include "reports/judge/bisection.h"
#include "reports/judge/compare.h"
#include "reports/judge/conclude.h"
#include "reports/judge/failure.h"
#include "reports/judge/stall.h"
#include "reports/judge/statistics.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "tests/support/normal.h"

#include <math.h>

static void test_critical_values_match_the_tables(void)
{
    g_assert_cmpfloat_with_epsilon(statistics_critical_t(0.05, 1), 12.706, 0.001);
    g_assert_cmpfloat_with_epsilon(statistics_critical_t(0.01, 2), 9.925, 0.001);
    g_assert_cmpfloat_with_epsilon(statistics_critical_t(0.01, 5), 4.032, 0.001);
    g_assert_cmpfloat_with_epsilon(statistics_critical_t(0.001, 10), 4.587, 0.001);
    g_assert_cmpfloat_with_epsilon(statistics_critical_t(0.05, 120), 1.980, 0.001);
}

static void test_intervals_hold_the_truth_as_often_as_they_say(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int trims = 0; trims < 2; trims++) {
        int misses = 0;
        for (int round = 0; round < 4000; round++) {
            g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
            g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
            for (int i = 2 + round % 23; i > 0; i--) {
                g_array_append_vals(before, &(double){100 + normal(dice)}, 1);
                g_array_append_vals(after, &(double){103 + normal(dice)}, 1);
            }
            Difference found = statistics_difference(before, after, trims);
            misses += fabs(found.after - found.before - 3) >
                      statistics_critical_t(0.05, found.degrees) * found.standard_error;
        }
        g_assert_cmpfloat_with_epsilon(misses / 4000.0, 0.05, 0.012);
    }
}

/* Two passes of 100 million instructions, plus `first` and `second`, with relative noise. */
static CaseResult *sample(GRand *dice, int repeats, double noise, double first, double second)
{
    CaseResult *result = case_result_new("p", "m", "exact", "");
    for (int i = 0; i < repeats; i++) {
        double a = 1e8 * (1 + noise * normal(dice)) + first;
        double b = 1e8 * (1 + noise * normal(dice)) + second;
        case_result_add(result, TOTAL, INSTRUCTIONS, a + b);
        case_result_add(result, "a", INSTRUCTIONS, a);
        case_result_add(result, "b", INSTRUCTIONS, b);
    }
    return result;
}

static Finding *judge(CaseResult *before, CaseResult *after, guint series_count)
{
    Criteria criteria = {.series_count = series_count, .fewest_repeats = REPEATS_FOR_ALARM};
    g_autoptr(GPtrArray) changes = compare_results(before, after, &criteria);
    g_autoptr(GPtrArray) list = changes_conclude(changes);
    case_result_free(before);
    case_result_free(after);
    Finding *finding = list->len ? finding_copy(list->pdata[0]) : finding_new(FINDING_NONE, "", "");
    finding_sort_series(finding);
    return finding;
}

/* As a job takes them. Yields the repeats that it needed, negated unless they raise an alarm. */
static int repeats_to_decide(GRand *dice, double noise, double flip, double more, int known)
{
    g_autoptr(GPtrArray) history = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    g_autoptr(CaseResult) before = sample(dice, 0, 0, 0, 0);
    g_autoptr(CaseResult) after = sample(dice, 0, 0, 0, 0);
    for (int i = 0; i < known; i++)
        g_ptr_array_add(history, sample(dice, 0, 0, 0, 0));
    Criteria criteria = {
        .series_count = 150, .fewest_repeats = REPEATS_FOR_ALARM, .noise = history};
    for (int round = 2, taken = 0;; round += round < REPEATS_FOR_ALARM ? 2 : round) {
        for (; taken < round; taken++) {
            for (int side = 0; side < 2 + known * 3 * (taken < 2); side++) {
                g_autoptr(CaseResult) one =
                    sample(dice, 1, noise, g_rand_boolean(dice) * flip + (side == 1) * more, 0);
                case_result_add_figures(side == 0   ? before
                                        : side == 1 ? after
                                                    : history->pdata[side % known],
                                        one);
            }
        }
        g_autoptr(GPtrArray) changes = compare_results(before, after, &criteria);
        if (!changes_are_in_doubt(changes) || round == 24)
            return changes_any(changes, DIRECTION_SLOWER) ? round : -round;
    }
}

static void test_repeats_go_where_the_doubt_is(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(5);
    int borderline = 0;
    for (int i = 0; i < 100; i++) {
        g_assert_cmpint(repeats_to_decide(dice, 1e-3, 0, 1e7, 0), ==, 4);
        g_assert_cmpint(repeats_to_decide(dice, 1e-3, 0, 1e7, 2), >, 0);
        g_assert_cmpint(repeats_to_decide(dice, 1e-3, 0, 1e7, 2), <=, 4);
        borderline += repeats_to_decide(dice, 2e-3, 0, 1.2e6, 0);
    }
    g_assert_cmpint(borderline, >, 600);
}

/* The worst case: each layout puts the count on one of two levels, 6% apart. Half of the nights
 * would raise no suspicion at all. */
static void test_a_series_known_to_flip_raises_no_early_alarm(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(6);
    int alarms = 0;
    for (int i = 0; i < 4000; i++)
        alarms += repeats_to_decide(dice, 1e-4, 1.2e7, 0, 2) > 0;
    g_assert_cmpint(alarms, <=, 4);
}

static CaseResult *timed(GRand *dice, int repeats, double seconds, double instructions, double load)
{
    CaseResult *result = case_result_new("p", "m", "exact", "");
    for (int i = 0; i < repeats; i++) {
        double wait = g_rand_double(dice) < load ? g_rand_double_range(dice, 0, 2) : 0;
        case_result_add(result, TOTAL, WALL_TIME, seconds * (1 + wait + 0.03 * fabs(normal(dice))));
        case_result_add(result, TOTAL, INSTRUCTIONS, instructions);
    }
    return result;
}

static Direction stall(GRand *dice, double ratio, double counted_ratio, double load)
{
    g_autoptr(CaseResult) before = timed(dice, 24, 0.1, 1e8, load);
    g_autoptr(CaseResult) after = timed(dice, 24, 0.1 * ratio, 1e8 * counted_ratio, load);
    g_autoptr(GPtrArray) rows = change_list_new();
    stall_judge(before, after, WALL_TIME, &(Criteria){.fewest_repeats = REPEATS_FOR_ALARM}, rows);
    return ((const Change *)rows->pdata[0])->direction;
}

static void test_a_stall_is_time_that_counts_do_not_explain(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(7);
    for (int i = 0; i < 300; i++) {
        g_assert_cmpint(stall(dice, 2, 1, 0.1), ==, DIRECTION_SLOWER);
        g_assert_cmpint(stall(dice, 0.5, 1, 0.1), ==, DIRECTION_FASTER);
        g_assert_cmpint(stall(dice, 2, 2, 0.1), ==, DIRECTION_SAME);
        g_assert_cmpint(stall(dice, 1, 1, 0.7), ==, DIRECTION_SAME);
    }
    int misses = 0;
    for (int i = 0; i < 300; i++) {
        misses += stall(dice, 1.3, 1, 0.05) != DIRECTION_SLOWER;
        g_assert_cmpint(stall(dice, 1.1, 1, 0.05), ==, DIRECTION_SAME);
    }
    /* The ranks do not tell two sides apart if a quarter of the faster one's runs had to wait. */
    g_assert_cmpint(misses, <=, 3);
}

/* The passes b and c go, and x comes. Only b and x have names that matter. */
static char *former_name(const char *old, const char *fresh, double b, double c, double x,
                         bool pairs_renames)
{
    g_autoptr(CaseResult) before = case_result_new("p", "m", "exact", "");
    g_autoptr(CaseResult) after = case_result_new("p", "m", "exact", "");
    case_result_add(before, TOTAL, INSTRUCTIONS, 1e9);
    case_result_add(after, TOTAL, INSTRUCTIONS, 1e9);
    case_result_add(before, old, INSTRUCTIONS, b);
    case_result_add(before, "c", INSTRUCTIONS, c);
    case_result_add(after, fresh, INSTRUCTIONS, x);
    g_autoptr(GPtrArray) changes =
        compare_results(before, after, &(Criteria){.pairs_renames = pairs_renames});
    const Change *row = changes->pdata[1];
    g_assert_cmpstr(row->pass, ==, fresh);
    g_assert_cmpuint(changes->len, ==, row->former_pass ? 3 : 4);
    return g_strdup(row->former_pass);
}

static void test_a_pass_that_comes_is_the_one_of_like_cost_that_goes(void)
{
    static const struct {
        double b, c, x;
        bool pairs_renames;
        const char *former;
    } CASES[] = {
        {1e6, 5e6, 1e6, true, "b"},  {1e6, 5e6, 5.5e6, true, "c"}, {1e6, 1.2e6, 1.15e6, true, "c"},
        {1e6, 5e6, 2e6, true, NULL}, {1e6, 5e6, 1e6, false, NULL},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *former =
            former_name("b", "x", CASES[i].b, CASES[i].c, CASES[i].x, CASES[i].pairs_renames);
        g_assert_cmpstr(former, ==, CASES[i].former);
    }
}

static void test_a_respelt_pass_is_the_same_unless_another_costs_alike(void)
{
    static const struct {
        const char *old, *fresh, *former;
    } CASES[] = {
        {"ReachingDefAnalysis", "Reaching Definitions Analysis", "ReachingDefAnalysis"},
        {"simplify-cfg", "SimplifyCFG", "simplify-cfg"},
        {"LICMPass", "LoopInstSimplifyCommonPass", NULL},
        {"cse", "gcse", NULL},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *former = former_name(CASES[i].old, CASES[i].fresh, 1e6, 2e6, 7e6, true);
        g_assert_cmpstr(former, ==, CASES[i].former);
    }
    g_autofree char *by_cost = former_name("loop-unroll-full", "LoopUnroll", 1e6, 7e6, 7e6, true);
    g_assert_cmpstr(by_cost, ==, "c");
}

static void test_a_rarer_failure_needs_more_tries(void)
{
    g_assert_cmpuint(failure_tries(6, 6), ==, 1);
    for (guint runs = 7; runs <= 46; runs++)
        g_assert_cmpfloat(pow(1 - 6.0 / runs, failure_tries(6, runs)), <, 0.001);
}

static void test_noise_raises_no_alarm_in_thirty_thousand_series(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (int i = 0; i < 10000; i++) {
        g_autoptr(Finding) finding =
            judge(sample(dice, 6, 0.03, 0, 0), sample(dice, 6, 0.03, 0, 0), 30000);
        g_assert_cmpint(finding->kind, >=, FINDING_UNSTABLE);
    }
}

static void test_kinds(void)
{
    static const struct {
        int repeats;
        double noise, first, second;
        FindingKind kind;
        const char *pass;
    } CASES[] = {
        {6, 1e-4, 1e6, 0, FINDING_SLOWDOWN, "a"},   {6, 1e-4, 0, -1e6, FINDING_IMPROVEMENT, "b"},
        {6, 1e-4, 5e5, 0, FINDING_NONE, NULL},      {6, 1e-4, 5e5, 5e5, FINDING_SLOWDOWN, TOTAL},
        {6, 1e-4, -5e6, 5e6, FINDING_MOVED, "b"},   {6, 1e-4, 9e5, -2e5, FINDING_SLOWDOWN, "a"},
        {2, 1e-4, 1e7, 0, FINDING_UNSTABLE, TOTAL}, {24, 0.1, 0, 0, FINDING_UNSTABLE, TOTAL},
    };
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Finding) finding = judge(
            sample(dice, CASES[i].repeats, CASES[i].noise, 0, 0),
            sample(dice, CASES[i].repeats, CASES[i].noise, CASES[i].first, CASES[i].second), 30000);
        g_assert_cmpint(finding->kind, ==, CASES[i].kind);
        g_assert_cmpstr(finding_lead(finding) ? finding_lead(finding)->pass : NULL, ==,
                        CASES[i].pass);
    }
}

static guint builds_to_find(const guint8 *marks, guint length, guint culprit)
{
    guint builds = 0;
    guint low = 0;
    for (guint high = length; high - low > 1; builds++) {
        guint middle =
            low + bisection_choose(marks + low, high - low, bisection_allowance(length) - builds);
        g_assert_true(low < middle && middle < high);
        *(middle >= culprit ? &high : &low) = middle;
    }
    g_assert_cmpuint(low + 1, ==, culprit);
    return builds;
}

static void test_bisection_gains_from_hints_and_is_bounded_without(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(4);
    guint hinted_builds = 0;
    guint hinted = 0;
    for (int round = 0; round < 300; round++) {
        guint8 marks[257] = {0};
        int likely = round % 2 ? 4 : g_rand_int_range(dice, 0, 200);
        for (int i = 0; i < likely; i++)
            marks[g_rand_int_range(dice, 1, round % 4 ? 257 : 30)] = REVISION_LIKELY;
        for (guint culprit = 1; culprit <= 256; culprit++) {
            guint builds = builds_to_find(marks, 256, culprit);
            g_assert_cmpuint(builds, <=, 12);
            hinted += likely == 4 && marks[culprit];
            hinted_builds += likely == 4 && marks[culprit] ? builds : 0;
        }
    }
    g_assert_cmpfloat((double)hinted_builds / hinted, <, 3.5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/statistics/critical-values", test_critical_values_match_the_tables);
    g_test_add_func("/statistics/coverage", test_intervals_hold_the_truth_as_often_as_they_say);
    g_test_add_func("/verdict/noise", test_noise_raises_no_alarm_in_thirty_thousand_series);
    g_test_add_func("/verdict/kinds", test_kinds);
    g_test_add_func("/bisection/builds", test_bisection_gains_from_hints_and_is_bounded_without);
    g_test_add_func("/repeats/sequential", test_repeats_go_where_the_doubt_is);
    g_test_add_func("/repeats/flips", test_a_series_known_to_flip_raises_no_early_alarm);
    g_test_add_func("/stalls", test_a_stall_is_time_that_counts_do_not_explain);
    g_test_add_func("/respellings", test_a_respelt_pass_is_the_same_unless_another_costs_alike);
    g_test_add_func("/renames", test_a_pass_that_comes_is_the_one_of_like_cost_that_goes);
    g_test_add_func("/failures/tries", test_a_rarer_failure_needs_more_tries);
    return g_test_run();
}
