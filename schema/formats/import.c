#include "schema/formats/import.h"

#include "schema/formats/file.h"
#include "schema/formats/reader.h"

#include <string.h>

#define SPACES " \t\r\n"

/* A JSON format is told by a list in its outermost object, and by a member of that list's items. */
typedef struct {
    const char *list;
    const char *mark; /* NULL: the list is enough */
    ReadJson *read;
} Format;

static const Format FORMATS[] = {
    {"cases", NULL, read_result_document},
    {"tests", "code", read_lit},
    {"tests", "name", read_lnt_2},
    {"Tests", "Name", read_lnt_1},
    {"benchmarks", "stats", read_pytest_benchmark},
    {"benchmarks", "time_unit", read_google_benchmark},
    {"results", "times", read_hyperfine},
};

static const Format *find_format(const json_t *json)
{
    for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        const json_t *list = json_object_get(json, FORMATS[i].list);
        const json_t *first = json_array_get(list, 0);
        if (json_is_array(list) &&
            (!first || !FORMATS[i].mark || json_object_get(first, FORMATS[i].mark)))
            return &FORMATS[i];
    }
    return NULL;
}

static bool read_json(Import *import, char *text, GError **error)
{
    json_blank_non_finite(text);
    json_error_t problem;
    g_autoptr(json_t) json = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem);
    if (!json)
        return fail(error, ERROR_INPUT, "line %d, column %d: %s", problem.line, problem.column,
                    problem.text);
    const json_t *first = json_array_get(json, 0);
    if (json_is_array(json) && (!first || json_object_get(first, "cases")))
        return read_each(import, json, "", read_result_document, error);
    const Format *format = find_format(json);
    return format ? format->read(import, json, error)
                  : fail(error, ERROR_INPUT,
                         "JSON of no known format; known are passwatch's result document, LNT, "
                         "lit, Google Benchmark, pytest-benchmark and hyperfine");
}

/* The title of a sheet may start with a bracket too. */
static bool is_json(const char *text)
{
    text += strspn(text, SPACES);
    if (*text != '[')
        return *text == '{';
    if (strchr("{]", text[1 + strspn(text + 1, SPACES)]))
        return true;
    g_autoptr(json_t) list = json_loads(text, 0, NULL);
    return list;
}

static bool read_text(Import *import, char *text, GError **error)
{
    if (!text[strspn(text, SPACES)])
        return fail(error, ERROR_INPUT, "the file is empty");
    if (!(is_json(text) ? read_json(import, text, error) : read_csv(import, text, error)))
        return false;
    return import->documents->len > 0 ||
           fail(error, ERROR_INPUT, "no measurement; failed runs do not count");
}

GPtrArray *import_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return NULL;
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)result_document_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(BUFSIZ);
    Import import = {.documents = documents, .known = known, .keys = keys};
    if (read_text(&import, text, error))
        return g_steal_pointer(&documents);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
