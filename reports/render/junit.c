/* JUnit XML, as CI systems read it. */
#include "reports/render/markup.h"

#include "reports/render/report.h"
#include "reports/render/text.h"
#include "schema/each.h"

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

/* `result` is NULL for the test that stands for the build. */
static void append_test(GString *out, const CaseResult *result, const GPtrArray *findings,
                        const char *problem)
{
    begin_test(out, result ? result->pipeline : "passwatch", result ? result->model : "build");
    FOR_EACH (const Finding, finding, findings) {
        bool applies = result ? finding_has_case(finding, result->pipeline, result->model)
                              : finding->kind == FINDING_BROKEN_BUILD;
        if (!applies || finding->state != FINDING_OPEN)
            continue;
        g_autofree char *headline = words_headline(finding);
        append_element(out, "failure", headline, finding->message);
    }
    if (problem)
        append_element(out, "error", problem, NULL);
    g_string_append(out, "</testcase>\n");
}

char *markup_junit(const GPtrArray *cases, const GPtrArray *findings, const char *problem)
{
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                "<testsuites><testsuite name=\"passwatch\">\n");
    append_test(out, NULL, findings, problem);
    FOR_EACH (const CaseResult, result, cases) {
        append_test(out, result, findings, NULL);
        append_unchecked(out, result);
    }
    g_string_append(out, "</testsuite></testsuites>\n");
    return g_string_free(out, FALSE);
}
