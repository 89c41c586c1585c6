#include "reports/render/reduction.h"

#include "reports/render/markdown_parts.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/metric.h"

enum {
    MOST_ROWS = 8
};

char *words_reduced_size(const Reduction *reduction)
{
    g_autofree char *size = text_figure(reduction->cost.size, OUTPUT_SIZE);
    g_autofree char *original = text_figure(reduction->original_size, OUTPUT_SIZE);
    return g_strdup_printf("%s, %.1f%% of %s", size,
                           100 * reduction->cost.size / MAX(reduction->original_size, 1), original);
}

char *words_reduced_cost(const Reduction *reduction)
{
    const ModelCost *cost = &reduction->cost;
    if (!*reduction->metric)
        return NULL;
    g_autofree char *before = text_figure(cost->before, reduction->metric);
    g_autofree char *after = text_figure(cost->after, reduction->metric);
    g_autofree char *share = text_change((cost->after - cost->before) / cost->total);
    return g_strdup_printf("%s: %s → %s %s, %s of the total",
                           *reduction->pass ? reduction->pass : "The total", before, after,
                           reduction->metric, share);
}

char *words_reduction(const Reduction *reduction)
{
    g_autofree char *size = words_reduced_size(reduction);
    g_autofree char *cost = words_reduced_cost(reduction);
    GString *text = g_string_new(NULL);
    if (reduction_is_smaller(reduction))
        g_string_append_printf(text, "%s is reduced to %s.\n", reduction->model, size);
    else
        g_string_append_printf(text, "No smaller model than %s was found.\n", reduction->model);
    if (cost)
        g_string_append_printf(text, "%s.\n", cost);
    if (reduction->growth)
        g_string_append_printf(text, "On the models tried, the cost is %s.\n", reduction->growth);
    return g_string_free(text, FALSE);
}

/* Letter for letter. GitLab runs a line that starts with a slash, so the fence is indented, and
 * Markdown takes that much off each line again. */
static void append_verbatim(GString *out, const char *text)
{
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(text, fence->str))
        g_string_append_c(fence, '`');
    g_autofree char *trimmed = g_strchomp(g_utf8_make_valid(text, -1));
    g_autoptr(GString) lines = g_string_new(trimmed);
    g_string_replace(lines, "\r", "", 0);
    g_string_replace(lines, "\n", "\n ", 0);
    g_string_append_printf(out, "\n %s\n %s\n %s\n", fence->str, lines->str, fence->str);
}

static void append_figures(GString *out, const Finding *finding)
{
    if (finding_is_failure(finding) || finding->series->len == 0)
        return;
    markdown_table(out, SERIES_HEADINGS);
    for (guint i = 0; i < MIN(finding->series->len, MOST_ROWS); i++)
        markdown_series(out, finding->series->pdata[i], SIGN_NOISE);
}

static void append_steps(GString *out, const BugReport *report)
{
    const Finding *finding = report->finding;
    markdown_revision(g_string_append(out, "\n### To reproduce\n\nBuild "), finding->good);
    markdown_revision(g_string_append(out, " and "), finding->bad);
    g_string_append(out, report->build ? ", each in a clean checkout:\n" : ".\n");
    if (report->build)
        append_verbatim(out, report->build);
    if (!report->commands)
        return;
    g_string_append(out, "\nWith `BUILD` as the absolute path of each, compare:\n");
    append_verbatim(out, report->commands);
    g_autofree char *words = report->reduction ? words_reduction(report->reduction) : NULL;
    markdown_block(out, words ? g_strchomp(words) : NULL);
    markdown_code(g_string_append(out, "\n"), report->file);
    g_string_append(out, report->text ? ":\n" : " is attached.\n");
    if (report->text)
        append_verbatim(out, report->text);
}

char *markdown_bug_report(const BugReport *report)
{
    /* Its number and its state mean nothing elsewhere. */
    Finding finding = *report->finding;
    finding.id = 0;
    finding.reason = NULL;
    GString *out = g_string_new("### What happens\n");
    markdown_finding(out, &finding, NULL, false);
    g_string_append_printf(out, report->link ? "  \n%s\n" : "\n", report->link);
    markdown_block(out, words_message(&finding));
    append_figures(out, &finding);
    append_steps(out, report);
    return g_string_free(out, FALSE);
}
