/* The result document's JSON form. */
#include "schema/each.h"
#include "schema/error.h"
#include "schema/result.h"

static json_t *metrics_of_pass(json_t *passes, const char *pass)
{
    g_autofree char *repaired =
        g_utf8_validate(pass, -1, NULL) ? NULL : g_utf8_make_valid(pass, -1);
    const char *key = repaired ? repaired : pass;
    json_t *metrics = json_object_get(passes, key);
    if (!metrics) {
        metrics = json_object();
        json_object_set_new_nocheck(passes, key, metrics);
    }
    return metrics;
}

static json_t *case_to_json(const CaseResult *result)
{
    json_t *total = json_object();
    json_t *passes = json_object();
    json_t *parents = result->parents ? json_object() : NULL;
    FOR_EACH (const Series, series, result->series) {
        json_t *values = json_array();
        for (guint i = 0; i < series->values->len; i++)
            json_array_append_new(values, json_figure(g_array_index(series->values, double, i)));
        json_t *metrics = *series->pass ? metrics_of_pass(passes, series->pass) : total;
        json_object_set_new(metrics, series->metric, values);
        const char *parent = case_result_parent(result, series->pass);
        if (parent)
            json_object_set_new(parents, series->pass, json_text(parent));
    }
    json_t *checks = json_array();
    FOR_EACH (const Check, check, result->checks)
        json_array_append_new(
            checks, json_pack("{so sb so* so*}", "name", json_text(check->name), "ok", check->ok,
                              "message", check->message ? json_text(check->message) : NULL,
                              "blames_machine", check->blames_machine ? json_true() : NULL));
    return json_pack("{so so ss ss ss so* so* so so so* so}", "pipeline",
                     json_text(result->pipeline), "model", json_text(result->model), "counters",
                     result->counters, "definition", result->definition, "status",
                     case_status_name(result->status), "message",
                     result->message ? json_text(result->message) : NULL, "failed_pass",
                     result->failed_pass ? json_text(result->failed_pass) : NULL, "total", total,
                     "passes", passes, "parents", parents, "checks", checks);
}

json_t *result_document_to_json(const ResultDocument *document)
{
    json_t *cases = json_array();
    FOR_EACH (const CaseResult, result, document->cases)
        json_array_append_new(cases, case_to_json(result));
    return json_pack("{so so so}", "revision", json_text(document->revision), "machine",
                     json_text(document->machine), "cases", cases);
}

json_t *result_documents_to_json(const GPtrArray *documents)
{
    json_t *list = json_array();
    FOR_EACH (const ResultDocument, document, documents)
        json_array_append_new(list, result_document_to_json(document));
    return list;
}

static bool read_metrics(CaseResult *result, const char *pass, json_t *metrics, GError **error)
{
    if (!json_is_object(metrics))
        return fail(error, ERROR_INPUT, ": expected an object of metrics");
    const char *metric;
    json_t *values;
    json_object_foreach (metrics, metric, values) {
        if (!json_is_array(values))
            return fail(error, ERROR_INPUT, ".%s: expected a list of repeats", metric);
        size_t i;
        json_t *value;
        json_array_foreach (values, i, value) {
            if (!json_is_number(value) || json_number_value(value) < 0)
                return fail(error, ERROR_INPUT, ".%s[%zu]: expected a number of 0 or more", metric,
                            i);
            case_result_add(result, pass, metric, json_number_value(value));
        }
    }
    return true;
}

static bool read_figures(CaseResult *result, json_t *total, json_t *passes, GError **error)
{
    if (total && !read_metrics(result, TOTAL, total, error)) {
        g_prefix_error(error, ".total");
        return false;
    }
    if (passes && !json_is_object(passes))
        return fail(error, ERROR_INPUT, ".passes: expected an object of passes");
    const char *pass;
    json_t *metrics;
    json_object_foreach (passes, pass, metrics) {
        if (!*pass)
            return fail(error, ERROR_INPUT, ".passes: a pass has no name");
        if (!read_metrics(result, pass, metrics, error)) {
            g_prefix_error(error, ".passes.%s", pass);
            return false;
        }
    }
    return true;
}

static bool read_checks(CaseResult *result, json_t *checks, GError **error)
{
    if (checks && !json_is_array(checks))
        return fail(error, ERROR_INPUT, ".checks: expected a list");
    size_t i;
    json_t *check;
    json_array_foreach (checks, i, check) {
        const char *name;
        int ok;
        json_error_t problem;
        if (json_unpack_ex(check, &problem, 0, "{ss sb}", "name", &name, "ok", &ok))
            return fail(error, ERROR_INPUT, ".checks[%zu]: %s", i, problem.text);
        case_result_add_check(result, name, ok, json_get_text(check, "message"))->blames_machine =
            json_is_true(json_object_get(check, "blames_machine"));
    }
    return true;
}

static bool read_case(ResultDocument *document, json_t *json, GError **error)
{
    const char *pipeline;
    const char *model;
    const char *counters;
    const char *definition = "";
    const char *status_name = case_status_name(CASE_OK);
    json_error_t problem;
    if (json_unpack_ex(json, &problem, 0, "{ss ss ss s?s s?s}", "pipeline", &pipeline, "model",
                       &model, "counters", &counters, "definition", &definition, "status",
                       &status_name))
        return fail(error, ERROR_INPUT, ": %s", problem.text);
    CaseStatus status;
    if (!case_status_parse(status_name, &status))
        return fail(error, ERROR_INPUT, ".status: unknown status \"%s\"", status_name);

    CaseResult *result = case_result_new(pipeline, model, counters, definition);
    g_ptr_array_add(document->cases, result);
    case_result_set_status(result, status, json_get_text(json, "message"),
                           json_get_text(json, "failed_pass"));
    const char *pass;
    json_t *parent;
    json_object_foreach (json_object_get(json, "parents"), pass, parent)
        case_result_set_parent(result, pass, json_string_value(parent));
    return read_figures(result, json_object_get(json, "total"), json_object_get(json, "passes"),
                        error) &&
           read_checks(result, json_object_get(json, "checks"), error);
}

ResultDocument *result_document_from_json(json_t *json, GError **error)
{
    json_t *cases = json_object_get(json, "cases");
    if (!json_is_array(cases)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "cases: expected a list");
        return NULL;
    }
    g_autoptr(ResultDocument) document =
        result_document_new(json_get_text(json, "revision"), json_get_text(json, "machine"));
    size_t i;
    json_t *item;
    json_array_foreach (cases, i, item) {
        if (!read_case(document, item, error)) {
            g_prefix_error(error, "cases[%zu]", i);
            return NULL;
        }
    }
    return g_steal_pointer(&document);
}
