/* The result document's JSON form. */
#include "schema/base/decimal.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/result.h"

#include <math.h>

/* Writing makes text directly, since a tree for each sample costs three times as much. */

/* Starts a list's item or an object's member. */
static GString *next_item(GString *out)
{
    char last = out->str[out->len - 1];
    return last == '{' || last == '[' ? out : g_string_append_c(out, ',');
}

static GString *write_key(GString *out, const char *key)
{
    json_append_text(next_item(out), key);
    return g_string_append_c(out, ':');
}

/* Leaves the member out for NULL. */
static void write_member(GString *out, const char *key, const char *text)
{
    if (text)
        json_append_text(write_key(out, key), text);
}

static void write_series(GString *out, const Series *series)
{
    g_string_append_c(write_key(out, series->metric), '[');
    for (guint i = 0; i < series->values->len; i++) {
        double value = g_array_index(series->values, double, i);
        if (isfinite(value))
            decimal_append(next_item(out), value);
        else
            g_string_append(next_item(out), "null");
    }
    g_string_append_c(out, ']');
}

typedef struct PassLink {
    const Series *series;
    struct PassLink *next; /* the next series of the same pass */
    bool follows;          /* another series of its pass comes first */
} PassLink;

static PassLink *link_passes(const GPtrArray *list)
{
    PassLink *links = g_new0(PassLink, list->len);
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < list->len; i++) {
        const Series *series = list->pdata[i];
        PassLink *earlier = g_hash_table_lookup(latest, series->pass);
        links[i] = (PassLink){series, .follows = earlier};
        if (earlier)
            earlier->next = &links[i];
        g_hash_table_insert(latest, series->pass, &links[i]);
    }
    return links;
}

static void write_figures(GString *out, const CaseResult *result)
{
    g_string_append(out, ",\"total\":{");
    FOR_EACH (const Series, series, result->series)
        if (!*series->pass)
            write_series(out, series);
    g_string_append(out, "},\"passes\":{");
    g_autofree PassLink *links = link_passes(result->series);
    g_autoptr(GString) parents = g_string_new("{");
    for (guint i = 0; i < result->series->len; i++) {
        const char *pass = links[i].series->pass;
        if (!*pass || links[i].follows)
            continue;
        g_string_append_c(write_key(out, pass), '{');
        for (const PassLink *link = &links[i]; link; link = link->next)
            write_series(out, link->series);
        g_string_append_c(out, '}');
        write_member(parents, pass, case_result_parent(result, pass));
    }
    g_string_append_c(out, '}');
    if (result->parents)
        g_string_append_printf(out, ",\"parents\":%s}", parents->str);
}

static void write_case(GString *out, const CaseResult *result)
{
    g_string_append(next_item(out), "\n{");
    write_member(out, "pipeline", result->pipeline);
    write_member(out, "model", result->model);
    write_member(out, "counters", result->counters);
    write_member(out, "definition", result->definition);
    write_member(out, "status", case_status_name(result->status));
    write_member(out, "message", result->message);
    write_member(out, "failed_pass", result->failed_pass);
    write_figures(out, result);
    g_string_append(out, ",\"checks\":[");
    FOR_EACH (const Check, check, result->checks) {
        g_string_append_c(next_item(out), '{');
        write_member(out, "name", check->name);
        g_string_append(write_key(out, "ok"), check->ok ? "true" : "false");
        write_member(out, "message", check->message);
        g_string_append(out, check->blames_machine ? ",\"blames_machine\":true}" : "}");
    }
    g_string_append(out, "]}");
}

void result_document_write(GString *out, const ResultDocument *document)
{
    json_append_text(write_key(g_string_append_c(out, '{'), "revision"), document->revision);
    json_append_text(write_key(out, "machine"), document->machine);
    g_string_append(out, ",\"cases\":[");
    FOR_EACH (const CaseResult, result, document->cases)
        write_case(out, result);
    g_string_append(out, "]}");
}

char *result_documents_to_text(const GPtrArray *documents)
{
    GString *out = g_string_new("[");
    FOR_EACH (const ResultDocument, document, documents)
        result_document_write(next_item(out), document);
    return g_string_free(g_string_append_c(out, ']'), FALSE);
}

json_t *result_document_to_json(const ResultDocument *document)
{
    g_autoptr(GString) text = g_string_new(NULL);
    result_document_write(text, document);
    return json_loadb(text->str, text->len, 0, NULL);
}

/* Paths are escaped, since JSON holds only UTF-8. */
json_t *case_result_inputs_to_json(const CaseResult *result)
{
    json_t *json = json_object();
    g_autoptr(GList) paths = result->inputs ? g_hash_table_get_keys(result->inputs) : NULL;
    for (const GList *path = paths; path; path = path->next) {
        g_autofree char *escaped = g_strescape(path->data, NULL);
        json_object_set_new(json, escaped,
                            json_string(g_hash_table_lookup(result->inputs, path->data)));
    }
    return json;
}

void case_result_add_inputs_from_json(CaseResult *result, json_t *json)
{
    const char *escaped;
    json_t *state;
    json_object_foreach (json, escaped, state) {
        g_autofree char *path = g_strcompress(escaped);
        case_result_add_input(result, path, json_string_value(state));
    }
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
