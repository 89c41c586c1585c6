/* Growth, from the costs of a family's members to the finding. */
#include "reports/judge/compare.h"
#include "reports/judge/conclude.h"
#include "reports/judge/growth.h"
#include "reports/views/comparison.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    SIZES = 4,
    REPEATS = 6,
    TRIALS = 3000,
};

/* fixed + linear n + sorting n log n + square n², and `jump` more from the size `jumps_at` on. */
typedef struct {
    const char *name;
    double fixed, linear, sorting, square, jump, jumps_at;
} Pass;

static const double DOUBLING[SIZES] = {100, 200, 400, 800};
/* Dear enough that no other pass reaches the threshold of the total. */
static const Pass BULK = {.name = "bulk", .linear = 1e8};

static double cost_of(const Pass *pass, double size)
{
    return pass->fixed + size * (pass->linear + pass->sorting * log2(size) + pass->square * size) +
           (size >= pass->jumps_at ? pass->jump : 0);
}

/* `passes` ends with one without a name. Each of their costs is off by up to `noise` of itself. */
static CaseResult *measure(const Pass *passes, const double *sizes, double noise)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    Member members[SIZES];
    for (guint i = 0; i < SIZES; i++) {
        CaseResult *result = case_result_new("p", "m", "exact", "");
        for (guint repeat = 0; repeat < REPEATS; repeat++) {
            double total = cost_of(&BULK, sizes[i]);
            for (const Pass *pass = passes; pass->name; pass++) {
                double cost = cost_of(pass, sizes[i]) * (1 + noise * g_random_double_range(-1, 1));
                case_result_add(result, pass->name, INSTRUCTIONS, cost);
                total += cost;
            }
            case_result_add(result, TOTAL, INSTRUCTIONS, total);
        }
        g_ptr_array_add(results, result);
        members[i] = (Member){sizes[i], result};
    }
    CaseResult *family = case_result_new("p", "m-{size}", "exact", "");
    growth_fold(family, members, SIZES, false);
    return family;
}

static double exponent(Pass pass, const double *sizes)
{
    g_autoptr(CaseResult) family = measure((Pass[]){pass, {0}}, sizes, 0);
    const Series *growth = case_result_find(family, pass.name, GROWTH);
    return growth ? series_mean(growth) : NAN;
}

/* "KIND of PASS" for each finding. */
static char *judge(const Pass *before, const Pass *after, double noise)
{
    g_autoptr(CaseResult) old = measure(before, DOUBLING, noise);
    g_autoptr(CaseResult) new = measure(after, DOUBLING, noise);
    g_autoptr(GPtrArray) changes = compare_metric(
        old, new, GROWTH, &(Criteria){.series_count = 100, .fewest_repeats = REPEATS});
    g_autoptr(GPtrArray) list = changes_conclude(changes);
    GString *text = g_string_new(NULL);
    FOR_EACH (Finding, finding, list) {
        finding_sort_series(finding);
        g_string_append_printf(text, "%s%s of %s", text->len ? ", " : "",
                               FINDING_KINDS[finding->kind], finding_lead(finding)->pass);
    }
    return g_string_free(text, FALSE);
}

#define PASSES(...) ((const Pass[]){__VA_ARGS__, {0}})

static void expect(const Pass *before, const Pass *after, const char *findings)
{
    g_autofree char *found = judge(before, after, 0.005);
    g_assert_cmpstr(found, ==, findings);
}

static void test_exponents(void)
{
    const double uneven[SIZES] = {100, 250, 400, 1000};
    for (guint i = 0; i < 2; i++) {
        const double *sizes = i ? uneven : DOUBLING;
        Pass linear = {"a", .fixed = 1e5, .linear = 100};
        g_assert_cmpfloat_with_epsilon(exponent(linear, sizes), 1, 1e-9);
        Pass quadratic = {"a", .fixed = 1e5, .square = 1};
        g_assert_cmpfloat_with_epsilon(exponent(quadratic, sizes), 2, 1e-9);
    }
    g_assert_true(isnan(exponent((Pass){"constant", .fixed = 1e6}, DOUBLING)));
    g_assert_true(isnan(exponent((Pass){"cheap", .square = 0.01}, DOUBLING)));
    g_assert_true(isnan(exponent((Pass){"drowned", .fixed = 1e7, .linear = 100}, DOUBLING)));
}

static void test_turning_quadratic(void)
{
    const Pass linear = {"a", .linear = 1000};
    const Pass quadratic = {"a", .linear = 1000, .square = 5};
    expect(PASSES(linear), PASSES(quadratic), "slowdown of a");
    expect(PASSES(quadratic), PASSES(linear), "improvement of a");
    /* Cheaper than before at every size that was measured. */
    expect(PASSES(linear), PASSES({"a", .square = 1}), "slowdown of a");
    expect(PASSES({"a", .linear = 1}), PASSES({"a", .square = 1}), "slowdown of a");
    expect(PASSES(linear), PASSES(linear, {"new", .square = 1}), "slowdown of new");
    expect(PASSES(quadratic), PASSES(quadratic, {"new", .square = 1}), "slowdown of new");
}

static void test_harmless_changes(void)
{
    const Pass linear = {"a", .linear = 1000};
    expect(PASSES({"a", .fixed = 1e6, .linear = 1000}), PASSES(linear), "");
    expect(PASSES({"a", .linear = 9000, .square = 1}), PASSES({"a", .square = 1}), "");
    expect(PASSES(linear), PASSES({"a", .sorting = 1000}), "");
    expect(PASSES({"a", .square = 1}), PASSES({"renamed", .square = 1}), "");
    expect(PASSES({"a", .square = 3}), PASSES({"a", .square = 2}, {"half", .square = 1}), "");
    expect(PASSES({"a", .square = 0.0103}), PASSES({"a", .square = 0.0106}), "");
    for (guint i = 0; i < SIZES; i++)
        expect(PASSES(linear), PASSES({"a", .linear = 1000, .jump = 1e6, .jumps_at = DOUBLING[i]}),
               "");
}

static double any_cost(double most)
{
    return g_random_boolean() ? pow(most, g_random_double()) : 0;
}

/* Whatever happens to a pass's fixed and linear costs, and wherever it jumps. */
static void test_only_a_square_term_alarms(void)
{
    for (guint trial = 0; trial < TRIALS; trial++) {
        Pass passes[2];
        double square = any_cost(1e4) / 1000;
        for (guint i = 0; i < 2; i++)
            passes[i] = (Pass){"a",
                               any_cost(1e7),
                               any_cost(1e4),
                               0,
                               square,
                               any_cost(1e6),
                               DOUBLING[g_random_int_range(0, SIZES)]};
        g_autofree char *found = judge(PASSES(passes[0]), PASSES(passes[1]), 0.02);
        if (strstr(found, "slowdown"))
            g_error("square %g: %g + %g n + %g from %g, then %g + %g n + %g from %g", square,
                    passes[0].fixed, passes[0].linear, passes[0].jump, passes[0].jumps_at,
                    passes[1].fixed, passes[1].linear, passes[1].jump, passes[1].jumps_at);
    }
}

/* A total that is nearly all start-up has no exponent. */
static void test_a_comparison_of_instructions_shows_no_exponent(void)
{
    const Pass start = {.name = "start", .fixed = 1e13};
    g_autoptr(CaseResult) old = measure(PASSES(start, {"a", .linear = 1e4}), DOUBLING, 0);
    g_autoptr(CaseResult) new = measure(PASSES(start, {"a", .square = 1e3}), DOUBLING, 0);
    g_autoptr(ComparisonView) view =
        comparison_view_new(g_new0(RevisionView, 1), g_new0(RevisionView, 1), findings_new());
    view->metric = INSTRUCTIONS;
    comparison_view_add(view, "here", old, new, NULL);
    ChangeView total;
    g_assert_true(pass_sums_total(view->sums, &total));
    g_assert_cmpuint(total.cases, ==, 1);
    g_assert_false(case_view_has_moved(&g_array_index(view->cases, CaseView, 0)));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_random_set_seed(1);
    g_test_add_func("/growth/exponents", test_exponents);
    g_test_add_func("/growth/quadratic", test_turning_quadratic);
    g_test_add_func("/growth/harmless", test_harmless_changes);
    g_test_add_func("/growth/random-changes", test_only_a_square_term_alarms);
    g_test_add_func("/growth/a comparison of instructions shows no exponent",
                    test_a_comparison_of_instructions_shows_no_exponent);
    return g_test_run();
}
