/* The views, and what each format makes of a verdict. */
#include "reports/render/ci.h"
#include "reports/render/json.h"
#include "reports/render/markdown.h"
#include "reports/render/terminal.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "reports/views/passes.h"
#include "schema/metric.h"

#define assert_has(text, part) g_assert_nonnull(strstr(text, part))

static Report *report_with_uncompared(void)
{
    Report *report = report_new();
    report->verdict = verdict_new();
    report->verdict->compared = 38;
    verdict_leave_out(report->verdict, "O2", "<new>.bc", "the parent cannot compile it");
    return report;
}

static char *on_terminal(const Report *report)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    terminal_report(out, report, false);
    fclose(out);
    return text;
}

static void test_every_format_says_what_was_compared(void)
{
    g_autoptr(Report) first = report_with_uncompared();
    g_autoptr(json_t) json = report_to_json(first);
    g_autoptr(Report) report = report_from_alert(json);
    char *texts[] = {on_terminal(report), markdown_verdict(report, NULL), annotations_of(report)};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_has(texts[i], "38 cases compared, 1 not");
        assert_has(texts[i], "<new>.bc");
        assert_has(texts[i], "the parent cannot compile it");
        g_free(texts[i]);
    }
    g_autofree char *status = words_verdict(report);
    g_assert_cmpstr(status, ==, "38 cases compared, 1 not. No open regression. No output changed");
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    g_autofree char *junit = junit_of(report, cases);
    assert_has(junit, "<property name=\"compared\" value=\"38\"/>");
    assert_has(junit, "name=\"&lt;new&gt;.bc\"><skipped message=\"not compared: the parent cannot");
}

static void test_an_imported_fix_keeps_its_whole_name(void)
{
    g_autoptr(Finding) finding =
        finding_new(FINDING_SLOWDOWN, "nightly-2027-01-01", "nightly-2027-01-02");
    finding->state = FINDING_FIXED;
    finding->fixed_at = g_strdup("nightly-2027-01-03");
    g_autofree char *state = words_state(finding);
    g_assert_cmpstr(state, ==, "fixed as of nightly-2027-01-03");
}

static char *outline(const GArray *tree)
{
    GString *text = g_string_new(NULL);
    FOR_EACH_VALUE (const PassNode, node, tree)
        g_string_append_printf(text, "%u%s=%g/%g ", node->depth, node->pass, node->own,
                               node->inclusive);
    return g_string_free(text, FALSE);
}

static void test_tree_adds_up_and_keeps_the_way_to_dear_passes(void)
{
    static const struct {
        const char *pass;
        const char *parent;
        double own;
    } PASSES[] = {{"flat", NULL, 20},  {"loop", "outer", 1}, {"licm", "loop", 30},
                  {"gvn", "outer", 8}, {"outer", NULL, 2},   {"lost", "absent", 3},
                  {"ping", "pong", 4}, {"pong", "ping", 5}};
    g_autoptr(CaseResult) result = case_result_new("p", "m", "exact", "");
    for (guint i = 0; i < G_N_ELEMENTS(PASSES); i++) {
        case_result_add(result, PASSES[i].pass, INSTRUCTIONS, PASSES[i].own);
        if (PASSES[i].parent)
            case_result_set_parent(result, PASSES[i].pass, PASSES[i].parent);
    }
    g_autoptr(GArray) tree = pass_tree(result, NULL, INSTRUCTIONS);
    g_autofree char *whole = outline(tree);
    g_assert_cmpstr(whole, ==,
                    "0outer=2/41 1loop=1/31 2licm=30/30 1gvn=8/8 0flat=20/20 0pong=5/9 1ping=4/4 "
                    "0lost=3/3 ");
    pass_tree_cut(tree, 2);
    g_autofree char *cut = outline(tree);
    g_assert_cmpstr(cut, ==, "0outer=2/41 1loop=1/31 2licm=30/30 0flat=20/20 ");
}

static void test_a_long_name_keeps_its_end(void)
{
    const char *const CASES[][2] = {
        {"Pass<int>::run", "Pass<int>::run"},
        {"Map<Key<A, B>, Value<C>>::find<Key>", "Map<…>::find<…>"},
        {"corpus/deep/down/in/größe/parser.c", "…n/in/größe/parser.c"},
        {"a::very::long::scope::operator<", "…g::scope::operator<"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *cut = text_shorten_name(CASES[i][0], 20);
        g_assert_cmpstr(cut, ==, CASES[i][1]);
    }
}

static void test_a_mean_leaves_out_an_interval_that_says_nothing(void)
{
    g_autoptr(Report) report = report_with_uncompared();
    Mean *mean = verdict_add_mean(report->verdict, "O2", INSTRUCTIONS);
    *mean = (Mean){mean->pipeline, mean->metric, 0.2, 0.1, 0.3, .cases = 3, .worse = 3};
    g_autofree char *narrow = on_terminal(report);
    assert_has(narrow, "in the mean (+10.0% to +30.0%); of 3 cases");
    mean->low = -0.6;
    g_autofree char *wide = on_terminal(report);
    assert_has(wide, "+20.0% instructions in the mean; of 3 cases");
}

static void test_the_collector_does_not_lead_over_a_pass(void)
{
    g_autoptr(Finding) finding = finding_new(FINDING_SLOWDOWN, "a", "b");
    const Change rows[] = {
        {"O2", "a.c", "(collector)", NULL, CPU_TIME, .before = 1, .after = 90, .total = 10,
         .leads = true},
        {"O2", "a.c", "fold", NULL, INSTRUCTIONS, .before = 1, .after = 2, .total = 10,
         .leads = true},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
        g_ptr_array_add(finding->series, change_copy(&rows[i]));
    finding_sort_series(finding);
    g_assert_cmpstr(finding_lead(finding)->pass, ==, "fold");
}

static void test_a_withdrawn_finding_is_told_briefly(void)
{
    g_autoptr(Report) report = report_new();
    Finding *finding = finding_new(FINDING_BROKEN_BUILD, "a", "b");
    finding->message = g_strdup("no rule to make target");
    g_ptr_array_add(report->notes, finding);
    g_autofree char *whole = on_terminal(report);
    assert_has(whole, finding->message);
    finding->state = FINDING_WITHDRAWN;
    g_autofree char *brief = on_terminal(report);
    assert_has(brief, "withdrawn");
    g_assert_null(strstr(brief, finding->message));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/views/every format says what was compared",
                    test_every_format_says_what_was_compared);
    g_test_add_func("/views/tree adds up and keeps the way to dear passes",
                    test_tree_adds_up_and_keeps_the_way_to_dear_passes);
    g_test_add_func("/views/an imported fix keeps its whole name",
                    test_an_imported_fix_keeps_its_whole_name);
    g_test_add_func("/views/a long name keeps its end", test_a_long_name_keeps_its_end);
    g_test_add_func("/views/a mean leaves out an interval that says nothing",
                    test_a_mean_leaves_out_an_interval_that_says_nothing);
    g_test_add_func("/views/the collector does not lead over a pass",
                    test_the_collector_does_not_lead_over_a_pass);
    g_test_add_func("/views/a withdrawn finding is told briefly",
                    test_a_withdrawn_finding_is_told_briefly);
    return g_test_run();
}
