#include "schema/formats/reader.h"

#include "schema/formats/number.h"
#include "schema/patch.h"

#include <math.h>

/* Joins the parts of a key. It is never part of UTF-8. */
#define JOINT "\xFF"

static const char *stated(const char *text)
{
    return text && text[strspn(text, " \t\r\n")] ? text : NULL;
}

static char *document_key(const Import *import)
{
    return g_strjoin(JOINT, import->revision ? import->revision : "",
                     import->machine ? import->machine : "", NULL);
}

ResultDocument *import_document(Import *import)
{
    g_autofree char *key = document_key(import);
    ResultDocument *document = g_hash_table_lookup(import->known, key);
    if (!document) {
        document = result_document_new(stated(import->revision), stated(import->machine));
        g_ptr_array_add(import->documents, document);
        g_hash_table_insert(import->known, g_string_chunk_insert(import->keys, key), document);
    }
    return document;
}

static char *case_key(const Import *import, const char *pipeline, const char *model,
                      const char *counters, const char *definition)
{
    g_autofree char *owner = document_key(import);
    return g_strjoin(JOINT, owner, pipeline, model, counters, definition, NULL);
}

static CaseResult *add_case(Import *import, const char *key, CaseResult *result)
{
    g_ptr_array_add(import_document(import)->cases, result);
    g_hash_table_insert(import->known, g_string_chunk_insert(import->keys, key), result);
    return result;
}

CaseResult *import_case(Import *import, const char *pipeline, const char *model,
                        const char *counters, const char *definition)
{
    g_autofree char *key = case_key(import, pipeline, model, counters, definition);
    CaseResult *known = g_hash_table_lookup(import->known, key);
    return known ? known
                 : add_case(import, key, case_result_new(pipeline, model, counters, definition));
}

bool import_has_model(const Import *import, const char *model)
{
    g_autofree char *key = case_key(import, IMPORTED, model, IMPORTED, "");
    return g_hash_table_contains(import->known, key);
}

void import_take_case(Import *import, CaseResult *result)
{
    g_autofree char *key =
        case_key(import, result->pipeline, result->model, result->counters, result->definition);
    CaseResult *known = g_hash_table_lookup(import->known, key);
    if (!known) {
        add_case(import, key, result);
        return;
    }
    case_result_merge(known, result);
    case_result_free(result);
}

bool read_each(Import *import, json_t *list, const char *name, ReadJson *read, GError **error)
{
    if (!json_is_array(list))
        return fail(error, ERROR_INPUT, "%s: expected a list", name);
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        if (!read(import, item, error)) {
            g_prefix_error(error, "%s[%zu].", name, i);
            return false;
        }
    }
    return true;
}

const char *read_name(json_t *object, const char *member, GError **error)
{
    const char *name = stated(json_get_text(object, member));
    if (!name)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: expected a name", member);
    return name;
}

double read_figure(const json_t *value)
{
    if (json_is_string(value))
        return number_parse(json_string_value(value), '.');
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool add_value(Import *import, const json_t *value, const Total *total)
{
    /* An empty list stands for NaN. */
    if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
        return true;
    double figure = read_figure(value);
    if (isnan(figure) || figure < 0)
        return false;
    case_result_add(import_case(import, total->pipeline, total->model, IMPORTED, ""), TOTAL,
                    total->metric, figure * total->unit);
    return true;
}

bool read_total(Import *import, json_t *values, const char *name, Total total, GError **error)
{
    if (!json_is_array(values) && !add_value(import, values, &total))
        return fail(error, ERROR_INPUT, "%s: expected a number of 0 or more", name);
    size_t i;
    json_t *value;
    json_array_foreach (values, i, value)
        if (!add_value(import, value, &total))
            return fail(error, ERROR_INPUT, "%s[%zu]: expected a number of 0 or more", name, i);
    return true;
}

void read_program_hash(Import *import, const char *model, const json_t *hash)
{
    g_autofree char *key = case_key(import, "execution", model, IMPORTED, "");
    CaseResult *result = g_hash_table_lookup(import->known, key);
    const char *text = json_string_value(json_is_array(hash) ? json_array_get(hash, 0) : hash);
    if (result && text)
        result->output = patch_mark(text);
}
