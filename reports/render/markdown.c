#include "reports/render/markdown.h"

#include "reports/render/markdown_parts.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/each.h"

enum {
    COMMENT_BYTES = 40000, /* one more finding still fits GitHub's 65,536 characters */
    SERIES_OF_A_FINDING = 10,
    LISTED_REMARKS = 20,
    LISTED_FINDINGS = 50,
    LISTED_CASES = 50,
    PASSES_UNDER_A_CASE = 3,
};

static void append_rest(GString *out, guint count, guint shown, const char *what)
{
    if (count > shown)
        g_string_append_printf(out, "\nAnd %u more %s.\n", count - shown, what);
}

static void append_compared(GString *out, guint compared, guint uncompared)
{
    g_autofree char *sum = words_compared(compared, uncompared);
    g_string_append_printf(out, "\n%s%s\n", sum, uncompared ? ":\n" : ".");
}

static void append_series(GString *out, const Finding *finding)
{
    if (finding->series->len > 0)
        markdown_table(out, SERIES_HEADINGS);
    for (guint i = 0; i < MIN(finding->series->len, SERIES_OF_A_FINDING); i++)
        markdown_series(out, finding->series->pdata[i], SIGN_NOISE);
    append_rest(out, finding->series->len, SERIES_OF_A_FINDING, "series");
}

static void append_verdict(GString *out, const Verdict *verdict)
{
    g_autofree char *basis = words_basis(verdict);
    if (basis)
        g_string_append_printf(out, "\n%s.\n", basis);
    append_compared(out, verdict->compared, verdict->uncompared->len);
    for (guint i = 0; i < MIN(verdict->uncompared->len, LISTED_REMARKS); i++) {
        const Uncompared *item = verdict->uncompared->pdata[i];
        markdown_case(out, item->pipeline, item->model, item->reason);
    }
    append_rest(out, verdict->uncompared->len, LISTED_REMARKS, "not compared");
    g_auto(GStrv) means = words_means(verdict);
    guint count = g_strv_length(means);
    g_string_append(out, count > 0 ? "\nAgainst the earlier revision:\n\n" : "");
    for (guint i = 0; i < MIN(count, LISTED_REMARKS); i++) {
        markdown_code(g_string_append(out, "- "), means[i]);
        g_string_append_c(out, '\n');
    }
    append_rest(out, count, LISTED_REMARKS, "means");
    g_autofree char *resolution = words_resolution(verdict);
    if (resolution) {
        g_string_append_printf(out, "\n%s%s", resolution, verdict->noise ? ": " : ".");
        markdown_code(out, verdict->noise);
        g_string_append_c(out, '\n');
    }
}

static void append_outputs(GString *out, const Verdict *verdict)
{
    guint count = verdict->outputs_changed->len;
    g_autofree char *sum = words_outputs(verdict);
    if (sum)
        g_string_append_printf(out, "\n%s%s\n", sum, count ? ":\n" : ".");
    for (guint i = 0; i < MIN(count, LISTED_REMARKS); i++) {
        g_autofree char *line = words_output(verdict->outputs_changed->pdata[i]);
        markdown_code(g_string_append(out, "- "), line);
        g_string_append_c(out, '\n');
    }
    append_rest(out, count, LISTED_REMARKS, "outputs");
}

char *markdown_verdict(const Report *report, const char *url)
{
    g_autoptr(GPtrArray) findings = report_all(report);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "### passwatch %s at ",
                    findings_any_open(findings) || report_lacks_fix(report) ? "found a regression"
                    : report->problem                                       ? "has no verdict"
                                      : "found no open regression");
    markdown_revision(out, report->revision ? report->revision : "the tip");
    g_string_append_c(out, '\n');
    markdown_block(out, report->problem);
    g_autofree char *fix = words_fix(report);
    markdown_block(out, fix);
    if (report->verdict) {
        append_verdict(out, report->verdict);
        append_outputs(out, report->verdict);
    }
    FOR_EACH (const Finding, finding, findings) {
        if (out->len > COMMENT_BYTES) {
            g_string_append(out, "\nThere are more findings than fit here.\n");
            break;
        }
        markdown_finding(out, finding, url, false);
        g_string_append_c(out, '\n');
        if (finding->kind != FINDING_SMALL_SLOWDOWN)
            append_series(out, finding);
        markdown_block(out, words_message(finding));
    }
    return g_string_free(out, FALSE);
}

char *markdown_for_slack(const char *heading, const Report *report, const char *url)
{
    g_autoptr(GString) escaped = g_string_new(heading);
    FOR_EACH (const Finding, finding, report->findings) {
        markdown_finding(escaped, finding, url, true);
        markdown_block(escaped, finding->state == FINDING_OPEN ? words_message(finding) : NULL);
    }
    g_autofree char *outputs = report->verdict ? words_output_list(report->verdict) : NULL;
    markdown_block(escaped, outputs);
    markdown_block(escaped, report->problem);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    return g_strdup(escaped->str);
}

static void append_findings(GString *out, const char *heading, const GPtrArray *findings,
                            const char *url)
{
    if (findings->len > 0)
        g_string_append_printf(out, "\n### %s\n", heading);
    for (guint i = 0; i < MIN(findings->len, LISTED_FINDINGS); i++) {
        markdown_finding(out, findings->pdata[i], url, false);
        g_string_append_c(out, '\n');
    }
    append_rest(out, findings->len, LISTED_FINDINGS, "findings");
}

static void append_remarks(GString *out, const GArray *remarks, const char *what)
{
    for (guint i = 0; i < MIN(remarks->len, LISTED_REMARKS); i++) {
        const Remark *remark = &g_array_index(remarks, Remark, i);
        g_autofree char *text = g_strjoin(": ", remark->check, remark->message, NULL);
        markdown_case(out, remark->pipeline, remark->model, remark->check ? text : remark->message);
    }
    append_rest(out, remarks->len, LISTED_REMARKS, what);
}

static void append_side(GString *out, const char *label, const Revision *revision)
{
    g_string_append_printf(out, "- %s: ", label);
    markdown_revision(out, revision->hash);
    markdown_code(g_string_append_c(out, ' '), revision->subject);
    if (revision->author)
        markdown_code(g_string_append(out, " by "), revision->author);
    g_string_append_c(out, '\n');
}

static void append_sides(GString *out, const ComparisonView *view, const char *url)
{
    append_side(g_string_append_c(out, '\n'), "Base", view->base->revision);
    append_side(out, view->is_merged ? "Head, merged into the base" : "Head", view->head->revision);
    g_autofree char *base = g_uri_escape_string(view->base->revision->hash, "/", FALSE);
    g_autofree char *head = g_uri_escape_string(view->head->revision->hash, "/", FALSE);
    if (url)
        g_string_append_printf(out, "- [In the dashboard](%scompare?base=%s&head=%s)\n", url, base,
                               head);
    append_compared(out, view->compared, view->uncompared->len);
    append_remarks(out, view->uncompared, "not compared");
}

static void append_failures(GString *out, const GArray *failures)
{
    if (failures->len > 0)
        g_string_append(out, "\n### Failures\n");
    for (guint i = 0; i < MIN(failures->len, LISTED_REMARKS); i++) {
        const Remark *failure = &g_array_index(failures, Remark, i);
        g_autoptr(GString) what = g_string_new(failure->kind);
        g_strdelimit(what->str, "_", ' ');
        if (failure->check)
            g_string_append_printf(what, " %s", failure->check);
        if (failure->pass)
            g_string_append_printf(what, " in %s", failure->pass);
        g_string_append(what, failure->is_new ? ", though it passed at the base" : "");
        markdown_case(g_string_append_c(out, '\n'), failure->pipeline, failure->model, what->str);
        markdown_block(out, failure->message);
    }
    append_rest(out, failures->len, LISTED_REMARKS, "failures");
}

static void append_step(GString *out, double delta, Sign sign, const Change *total)
{
    g_autofree char *figure = text_figure(delta, total->metric);
    g_string_append_printf(out, " | %s%s | ", delta > 0 ? "+" : "", figure);
    markdown_signed(out, sign, text_change(delta / total->total));
    g_string_append(out, " |\n");
}

static void append_waterfall(GString *out, const PassSums *sums)
{
    g_autoptr(Waterfall) waterfall = waterfall_new(sums);
    if (!waterfall || !waterfall->has_moved)
        return;
    markdown_table(out, "pass|>difference|>of total");
    FOR_EACH_VALUE (const ChangeView, pass, waterfall->passes) {
        markdown_code(g_string_append(out, "| "), pass->change.pass);
        append_step(out, change_delta(&pass->change), pass->sign, &waterfall->total.change);
    }
    if (waterfall->rest != 0)
        append_step(g_string_append(out, "| Everything else"), waterfall->rest, SIGN_NOISE,
                    &waterfall->total.change);
}

static void append_cases(GString *out, const GArray *cases, bool only_moved)
{
    guint count = 0;
    FOR_EACH_VALUE (const CaseView, view, cases) {
        if ((only_moved && !case_view_has_moved(view)) || count++ >= LISTED_CASES)
            continue;
        if (count == 1)
            markdown_table(out, SERIES_HEADINGS);
        markdown_series(out, &view->first.change, view->first.sign);
        for (guint i = 0; i < MIN(view->passes->len, PASSES_UNDER_A_CASE); i++) {
            const ChangeView *pass = &g_array_index(view->passes, ChangeView, i);
            markdown_series(out, &pass->change, pass->sign);
        }
    }
    append_rest(out, count, LISTED_CASES, "cases, which changed less");
    if (count > 0)
        g_string_append(out, "\n▲ and ▼ are worse and better, and confirmed. ? reaches the "
                             "threshold, but is not confirmed. The rest is under it.\n");
}

static void append_figures(GString *out, const ComparisonView *view, bool only_moved)
{
    append_failures(out, view->failures);
    if (view->unchecked->len > 0)
        append_remarks(g_string_append(out, "\n### Not checked\n\n"), view->unchecked, "checks");
    ChangeView total;
    if (!pass_sums_total(view->sums, &total)) {
        g_string_append(out, "\nThe two revisions have no figures in common.\n");
        return;
    }
    g_autofree char *cases = words_count(total.cases, "case");
    markdown_code(g_string_append(out, "\n### "), view->metric);
    markdown_signed(g_string_append(out, ": "), total.sign,
                    text_change(change_fraction(&total.change)));
    g_string_append_printf(out,
                           " over %s\n\n%u worse, %u better, %u unconfirmed and %u the same.\n",
                           cases, view->signs[SIGN_WORSE], view->signs[SIGN_BETTER],
                           view->signs[SIGN_UNCONFIRMED], view->signs[SIGN_NOISE]);
    append_waterfall(out, view->sums);
    append_cases(out, view->cases, only_moved);
}

char *markdown_comparison(const ComparisonView *view, const char *url)
{
    GString *out = g_string_new("## passwatch: ");
    markdown_revision(out, view->base->revision->hash);
    markdown_revision(g_string_append(out, " → "), view->head->revision->hash);
    append_sides(g_string_append_c(out, '\n'), view, url);
    append_findings(out, "Findings", view->findings, url);
    append_figures(out, view, false);
    return g_string_free(out, FALSE);
}

static void append_trends(GString *out, const TrendsView *view)
{
    markdown_table(g_string_append(out, "\n### Pipelines\n"),
                   "pipeline|metric|>revisions|>geometric mean");
    FOR_EACH (const Trend, trend, view->trends) {
        g_autofree char *change = text_change(points_change(trend->points));
        markdown_code(g_string_append(out, "| "), trend->pipeline);
        markdown_code(g_string_append(out, " | "), trend->metric);
        g_string_append_printf(out, " | %u | %s |\n", trend->points->len, change);
    }
}

char *markdown_summary(const SummaryView *view, const char *url)
{
    g_autofree char *start = text_time(view->start);
    g_autofree char *end = text_time(view->end);
    g_autofree char *open = words_count(view->open_findings, "open finding");
    GString *out = g_string_new(NULL);
    g_string_printf(out, "## passwatch: %s to %s\n\n%s%s.\n", start, end, open,
                    view->fresh->len ? "" : ", and no new one");
    append_findings(out, "New findings", view->fresh, url);
    append_findings(out, "Still open from before", view->older, url);
    append_findings(out, "Older findings that were fixed", view->fixed, url);
    if (view->comparison) {
        append_trends(out, view->trends);
        append_sides(out, view->comparison, url);
        append_figures(out, view->comparison, true);
    } else {
        g_string_append(out, "\nThese days have no measured revision that follows another. That is "
                             "not the same as clean.\n");
    }
    return g_string_free(out, FALSE);
}
