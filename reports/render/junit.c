#include "reports/render/ci.h"

#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/series_key.h"

static char *xml_text(const char *text)
{
    g_autofree char *lines = text_lines(text);
    return g_markup_escape_text(lines, -1);
}

static void append_element(GString *out, const char *element, const char *message,
                           const char *detail)
{
    g_autofree char *first_line = g_strndup(message, strcspn(message, "\n"));
    g_autofree char *attribute = xml_text(first_line);
    g_autofree char *joined = g_strjoin("\n", message, detail, NULL);
    g_autofree char *text = xml_text(joined);
    g_string_append_printf(out, "<%s message=\"%s\">%s</%s>", element, attribute, text, element);
}

static void begin_test(GString *out, const char *class_name, const char *name)
{
    g_autofree char *safe_class_name = xml_text(class_name);
    g_autofree char *safe_name = xml_text(name);
    g_string_append_printf(out, "  <testcase classname=\"%s\" name=\"%s\">", safe_class_name,
                           safe_name);
}

/* Each is a test of its own, since the case's cost was judged all the same. */
static void append_unchecked(GString *out, const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks) {
        if (!check_obstacle(check))
            continue;
        g_autofree char *name = g_strjoin(": ", result->model, check->name, NULL);
        begin_test(out, result->pipeline, name);
        append_element(out, "skipped", check->message, NULL);
        g_string_append(out, "</testcase>\n");
    }
}

/* `key` is NULL for the test that stands for the build. Yields whether there was any. */
static bool append_failures(GString *out, const Report *report, const SeriesKey *key)
{
    gsize length = out->len;
    FOR_EACH (const Finding, finding, report->findings) {
        bool applies = key ? finding_has_case(finding, key->pipeline, key->model)
                           : finding->kind == FINDING_BROKEN_BUILD;
        if (!applies || finding->state != FINDING_OPEN)
            continue;
        g_autofree char *headline = words_headline(finding);
        g_autofree char *detail = words_detail(finding);
        append_element(out, "failure", headline, detail);
    }
    return out->len > length;
}

/* A case that fails is never shown as skipped. */
static void append_case(GString *out, const Report *report, SeriesKey key, const char *reason)
{
    begin_test(out, key.pipeline, key.model);
    g_autofree char *message = reason ? g_strconcat("not compared: ", reason, NULL) : NULL;
    if (!append_failures(out, report, &key) && message)
        append_element(out, "skipped", message, NULL);
    g_string_append(out, "</testcase>\n");
}

/* Adds their keys to `written`. */
static void append_uncompared(GString *out, const Report *report, GHashTable *written)
{
    FOR_EACH (const Uncompared, item, report->verdict->uncompared)
        if (series_table_put(written, CASE_KEY(item), NULL))
            append_case(out, report, CASE_KEY(item), item->reason);
}

static void append_fix(GString *out, const Report *report)
{
    g_autofree char *fix = words_fix(report);
    if (!fix)
        return;
    g_autofree char *name =
        g_strdup_printf("finding %" G_GINT64_FORMAT, report->verdict->fix.finding);
    begin_test(out, "passwatch", name);
    if (report_lacks_fix(report))
        append_element(out, "failure", fix, NULL);
    g_string_append(out, "</testcase>\n");
}

char *junit_of(const Report *report, const GPtrArray *cases)
{
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                "<testsuites><testsuite name=\"passwatch\">\n");
    if (report->verdict)
        g_string_append_printf(out,
                               "  <properties><property name=\"compared\" value=\"%u\"/>"
                               "<property name=\"uncompared\" value=\"%u\"/></properties>\n",
                               report->verdict->compared, report->verdict->uncompared->len);
    begin_test(out, "passwatch", "build");
    append_failures(out, report, NULL);
    if (report->problem)
        append_element(out, "error", report->problem, NULL);
    g_string_append(out, "</testcase>\n");
    append_fix(out, report);
    g_autoptr(GHashTable) written = series_table_new(NULL);
    if (report->verdict)
        append_uncompared(out, report, written);
    FOR_EACH (const CaseResult, result, cases) {
        if (series_table_put(written, CASE_KEY(result), NULL))
            append_case(out, report, CASE_KEY(result), NULL);
        append_unchecked(out, result);
    }
    g_autofree char *outputs = report->verdict ? words_output_list(report->verdict) : NULL;
    g_autofree char *text = outputs ? xml_text(outputs) : NULL;
    if (text)
        g_string_append_printf(out, "  <system-out>%s</system-out>\n", text);
    g_string_append(out, "</testsuite></testsuites>\n");
    return g_string_free(out, FALSE);
}
