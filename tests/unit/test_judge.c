/* Statistics, verdicts, bisection choices and the ledger, on numbers alone. */
#include "reports/judge/bisection.h"
#include "reports/judge/compare.h"
#include "reports/judge/ledger.h"
#include "reports/judge/statistics.h"
#include "schema/metric.h"

#include <math.h>

static double normal(GRand *dice)
{
    return sqrt(-2 * log(1 - g_rand_double(dice))) * cos(2 * G_PI * g_rand_double(dice));
}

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
    g_autoptr(GPtrArray) changes =
        compare_results(before, after, &(Criteria){NULL, series_count, 6});
    g_autoptr(GPtrArray) findings = findings_new();
    changes_conclude(changes, "good", "bad", findings);
    case_result_free(before);
    case_result_free(after);
    Finding *finding =
        findings->len ? g_ptr_array_steal_index(findings, 0) : finding_new(FINDING_NONE, "", "");
    finding_sort_series(finding);
    return finding;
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

static Finding *step(FindingKind kind, double before, double after, double margin)
{
    Finding *finding = finding_new(kind, "good", "bad");
    Change row = {"p",   "m",    TOTAL,  NULL,        WALL_TIME, NULL,          before,
                  after, margin, before, before / 10, true,      DIRECTION_SAME};
    g_ptr_array_add(finding->series, change_copy(&row));
    return finding;
}

static void test_an_improvement_pays_the_debt_nearest_in_size(void)
{
    g_autoptr(GPtrArray) findings = findings_new();
    g_ptr_array_add(findings, step(FINDING_IMPROVEMENT, 150, 100, 0));
    g_ptr_array_add(findings, step(FINDING_SLOWDOWN, 100, 150, 0));
    g_ptr_array_add(findings, step(FINDING_SLOWDOWN, 150, 180, 0));
    g_ptr_array_add(findings, step(FINDING_IMPROVEMENT, 180, 150, 0));
    g_autoptr(GHashTable) fixes = ledger_settle(findings);
    g_assert_cmpuint(g_hash_table_size(fixes), ==, 1);
    g_assert_true(g_hash_table_lookup(fixes, findings->pdata[2]) == findings->pdata[3]);
}

static void test_a_roughly_known_step_leaves_no_drift(void)
{
    for (int is_rough = 0; is_rough < 2; is_rough++) {
        g_autoptr(GPtrArray) findings = findings_new();
        g_ptr_array_add(findings, step(FINDING_SLOWDOWN, 13, 263, is_rough ? 10 : 0.1));
        g_autoptr(Finding) whole = step(FINDING_NONE, 7, 261, 0.1);
        g_autoptr(GPtrArray) rows = ledger_unexplained(findings, whole->series, 4);
        g_assert_cmpuint(rows->len, ==, !is_rough);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/statistics/critical-values", test_critical_values_match_the_tables);
    g_test_add_func("/statistics/coverage", test_intervals_hold_the_truth_as_often_as_they_say);
    g_test_add_func("/verdict/noise", test_noise_raises_no_alarm_in_thirty_thousand_series);
    g_test_add_func("/verdict/kinds", test_kinds);
    g_test_add_func("/bisection/builds", test_bisection_gains_from_hints_and_is_bounded_without);
    g_test_add_func("/ledger/payment", test_an_improvement_pays_the_debt_nearest_in_size);
    g_test_add_func("/ledger/rough-step", test_a_roughly_known_step_leaves_no_drift);
    return g_test_run();
}
