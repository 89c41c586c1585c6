#include "reports/render/ci.h"

#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/each.h"

enum {
    MOST_ANNOTATIONS = 10 /* of one level in one step */
};

static void annotate(GString *out, const char *level, const char *title, const char *text)
{
    g_autofree char *lines = text_lines(text);
    g_autoptr(GString) message = g_string_new(lines);
    g_string_replace(message, "%", "%25", 0);
    g_string_replace(message, "\n", "%0A", 0);
    g_string_append_printf(out, "::%s title=passwatch %s::%s\n", level, title, message->str);
}

static void annotate_uncompared(GString *out, const Verdict *verdict)
{
    g_autofree char *sum = words_compared(verdict->compared, verdict->uncompared->len);
    g_autoptr(GString) text = g_string_new(sum);
    FOR_EACH (const Uncompared, item, verdict->uncompared)
        g_string_append_printf(text, "\n%s on %s: %s", item->pipeline, item->model, item->reason);
    annotate(out, "warning", "uncompared", text->str);
}

char *annotations_of(const Report *report)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) findings = report_all(report);
    for (guint i = 0; i < MIN(findings->len, MOST_ANNOTATIONS); i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *kind = words_kind(finding);
        g_autofree char *headline = words_headline(finding);
        g_autofree char *detail = words_detail(finding);
        g_autofree char *text = g_strjoin("\n", headline, detail, NULL);
        annotate(out, finding->state == FINDING_OPEN ? "error" : "notice", kind, text);
    }
    g_autofree char *fix = words_fix(report);
    if (fix)
        annotate(out, report_lacks_fix(report) ? "error" : "notice", "fix", fix);
    g_autofree char *outputs = report->verdict ? words_output_list(report->verdict) : NULL;
    if (outputs && report->verdict->outputs_changed->len > 0)
        annotate(out, "notice", "outputs", outputs);
    if (report->verdict && report->verdict->basis)
        annotate(out, "notice", "basis", report->verdict->basis);
    if (report->verdict && report_has_uncompared(report))
        annotate_uncompared(out, report->verdict);
    return g_string_free(out, FALSE);
}
