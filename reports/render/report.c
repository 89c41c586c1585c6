#include "reports/render/report.h"

#include "reports/render/json.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/revision.h"

#include <math.h>

Report *report_new(void)
{
    return g_memdup2(&(Report){.findings = findings_new(), .notes = findings_new()},
                     sizeof(Report));
}

void report_free(Report *report)
{
    g_free(report->revision);
    g_free(report->status);
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->notes);
    g_free(report);
}

json_t *report_to_json(const Report *report)
{
    return json_pack("{so* ss* so so}", "revision",
                     report->revision ? json_text(report->revision) : NULL, "status",
                     report->status, "findings", findings_to_json(report->findings), "notes",
                     findings_to_json(report->notes));
}

char *words_kind(const Finding *finding)
{
    return g_strdelimit(g_strdup(FINDING_KINDS[finding->kind]), "_", ' ');
}

static char *commits_of(const Finding *finding)
{
    if (finding->proven || !finding->good)
        return g_strdup_printf(SHORT_HASH, finding->bad);
    return g_strdup_printf(SHORT_HASH ".." SHORT_HASH, finding->good, finding->bad);
}

static char *pass_name(const Change *row)
{
    if (row->threshold == NAMES_ONLY)
        return g_strdup_printf("%s (traced)", row->pass);
    if (row->former_pass)
        return g_strdup_printf("%s (was %s)", row->pass, row->former_pass);
    return g_strdup(*row->pass || !*row->metric ? row->pass : "(total)");
}

char *words_effect(const Finding *finding)
{
    const Change *lead = finding_judged_lead(finding);
    if (!lead)
        return g_strdup("the revision does not build");
    GString *text = g_string_new(NULL);
    g_autofree char *pass = pass_name(lead);
    g_autofree char *change = text_change(change_fraction(lead));
    if (g_str_equal(lead->metric, GROWTH))
        g_string_printf(text, "%s went from n^%.2f to n^%.2f in ", *lead->pass ? pass : "total",
                        lead->before, lead->after);
    else if (*lead->metric)
        g_string_printf(text, "%s %s %s in ", *lead->pass ? pass : "total", change, lead->metric);
    else if (*pass)
        g_string_printf(text, "%s in ", pass);
    g_string_append_printf(text, "%s on %s", lead->pipeline, lead->model);
    guint others = finding_count_cases(finding) - 1;
    if (others > 0)
        g_string_append_printf(text, " and %u more case%s", others, others == 1 ? "" : "s");
    if (lead != finding_lead(finding))
        g_string_append_printf(text, ", traced to %s", finding_lead(finding)->pass);
    return g_string_free(text, FALSE);
}

char *words_headline(const Finding *finding)
{
    g_autofree char *kind = words_kind(finding);
    g_autofree char *commits = commits_of(finding);
    g_autofree char *effect = words_effect(finding);
    kind[0] = g_ascii_toupper(kind[0]);
    const char *link = finding->proven ? "at" : finding->good ? "in" : "at or before";
    return g_strdup_printf("%s %s %s: %s", kind, link, commits, effect);
}

char *words_state(const Finding *finding)
{
    if (finding->state == FINDING_FIXED)
        return g_strdup_printf("fixed %s " SHORT_HASH, finding->fix_proven ? "by" : "as of",
                               finding->fixed_at);
    if (finding->reason)
        return g_strdup_printf("%s: %s", FINDING_STATES[finding->state], finding->reason);
    return finding->unfinished ? g_strdup("bisection ran out of time, and goes on") : NULL;
}

char *words_reproduce(const Finding *finding)
{
    if (finding->origin == ORIGIN_IMPORT || !finding->good || finding->state != FINDING_OPEN)
        return NULL;
    return g_strdup_printf("passwatch repro %" G_GINT64_FORMAT, finding->id);
}

GStrv words_series(const Change *row)
{
    bool has_figures = *row->metric && row->threshold != NAMES_ONLY;
    double spread = row->margin / row->before;
    g_autofree char *margin = has_figures && isfinite(spread) ? text_change(spread) : g_strdup("+");
    char *cells[] = {
        g_strdup(row->pipeline),
        g_strdup(row->model),
        pass_name(row),
        g_strdup(has_figures ? row->metric : ""),
        has_figures ? text_figure(row->before, row->metric) : g_strdup(""),
        has_figures ? text_figure(row->after, row->metric) : g_strdup(""),
        has_figures ? text_change(change_fraction(row)) : g_strdup(""),
        g_strdup(margin + 1),
        has_figures && *row->pass && !isnan(row->total) ? text_change(change_share(row))
                                                        : g_strdup(""),
        NULL,
    };
    return g_memdup2((gpointer)cells, sizeof cells);
}
