/* LNT reports. Version 2 has an entry for each test, and version 1 for each metric of a test. */
#include "schema/formats/reader.h"
#include "schema/metric.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *suffix; /* its name in version 1 */
    const char *status; /* the member that is not 0 after a failure */
    const char *pipeline;
    const char *metric;
} LntMetric;

/* One test has a compile time and an execution time, so each gets a pipeline of its own. */
static const LntMetric METRICS[] = {
    {"compile_time", "compile", "compile_status", "compile", CPU_TIME},
    {"execution_time", "exec", "execution_status", "execution", CPU_TIME},
    {"score", "score", "execution_status", "execution", SCORE},
    {"code_size", "code_size", "compile_status", "compile", OUTPUT_SIZE},
    {"wall_time", "wall", "wall_status", IMPORTED, WALL_TIME},
    {"user_time", "user", "user_status", IMPORTED, CPU_TIME},
    {"sys_time", "sys", "sys_status", IMPORTED, "sys_time"},
    {"mem_bytes", "mem", "mem_status", IMPORTED, PEAK_MEMORY},
    {"size_bytes", "size", "size_status", IMPORTED, OUTPUT_SIZE},
};

static const LntMetric *find_metric(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(METRICS); i++)
        if (g_str_equal(name, METRICS[i].name) || g_str_equal(name, METRICS[i].suffix))
            return &METRICS[i];
    return NULL;
}

static bool has_failed(const json_t *status)
{
    size_t i;
    json_t *item;
    json_array_foreach (status, i, item)
        if (read_figure(item) > 0)
            return true;
    return read_figure(status) > 0;
}

/* A suite may define metrics of its own, so any other member that holds numbers is one. */
static bool is_figure(const char *name, const json_t *values)
{
    return !g_str_has_suffix(name, "_status") && !g_str_equal(name, "id") &&
           !g_str_equal(name, "hash") && !g_str_equal(name, "name") &&
           !isnan(read_figure(json_is_array(values) ? json_array_get(values, 0) : values));
}

static bool read_metric(Import *import, const char *model, const char *name, json_t *values,
                        const char *place, GError **error)
{
    const LntMetric *known = find_metric(name);
    if (known)
        return read_total(import, values, place, (Total){known->pipeline, model, known->metric, 1},
                          error);
    return !is_figure(name, values) ||
           read_total(import, values, place, (Total){IMPORTED, model, name, 1}, error);
}

static bool read_test_2(Import *import, json_t *test, GError **error)
{
    const char *model = read_name(test, "name", error);
    if (!model)
        return false;
    const char *name;
    json_t *values;
    json_object_foreach (test, name, values) {
        const LntMetric *known = find_metric(name);
        if (known && has_failed(json_object_get(test, known->status)))
            continue;
        if (!read_metric(import, model, name, values, name, error))
            return false;
    }
    read_program_hash(import, model, json_object_get(test, "hash"));
    return true;
}

/* A name is SUITE.TEST.METRIC, or that with ".status" after it. */
static bool read_test_1(Import *import, json_t *test, GError **error)
{
    const char *name = read_name(test, "Name", error);
    if (!name)
        return false;
    if (g_str_has_suffix(name, ".status"))
        return true;
    const char *first = strchr(name, '.');
    const char *last = strrchr(name, '.');
    if (!first || last - first < 2 || !last[1])
        return fail(error, ERROR_INPUT, "Name: expected SUITE.TEST.METRIC, not \"%s\"", name);
    g_autofree char *model = g_strndup(first + 1, last - first - 1);
    return read_metric(import, model, last + 1, json_object_get(test, "Data"), "Data", error);
}

static void blank_failed_tests_1(json_t *tests)
{
    g_autoptr(GHashTable) failed = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *test;
    json_array_foreach (tests, i, test)
        if (json_get_text(test, "Name") && has_failed(json_object_get(test, "Data")))
            g_hash_table_add(failed, (gpointer)json_get_text(test, "Name"));
    json_array_foreach (tests, i, test) {
        g_autofree char *status = g_strconcat(json_get_text(test, "Name"), ".status", NULL);
        if (status && g_hash_table_contains(failed, status))
            json_object_set_new(test, "Data", json_null());
    }
}

static char *revision_text(const json_t *order)
{
    if (json_is_number(order))
        return g_strdup_printf("%.0f", json_number_value(order));
    return json_is_string(order) ? g_strstrip(g_strdup(json_string_value(order))) : NULL;
}

bool read_lnt_1(Import *import, json_t *json, GError **error)
{
    json_t *run = json_object_get(json_object_get(json, "Run"), "Info");
    g_autofree char *revision = revision_text(json_object_get(run, "run_order"));
    import->revision = revision;
    import->machine = json_get_text(json_object_get(json, "Machine"), "Name");
    json_t *tests = json_object_get(json, "Tests");
    blank_failed_tests_1(tests);
    return read_each(import, tests, "Tests", read_test_1, error);
}

bool read_lnt_2(Import *import, json_t *json, GError **error)
{
    const char *version = json_get_text(json, "format_version");
    if (version && !g_str_equal(version, "2"))
        return fail(error, ERROR_INPUT, "format_version: expected \"2\", not \"%s\"", version);
    json_t *run = json_object_get(json, "run");
    g_autofree char *revision = revision_text(json_object_get(run, "llvm_project_revision"));
    import->revision = revision;
    import->machine = json_get_text(json_object_get(json, "machine"), "name");
    return read_each(import, json_object_get(json, "tests"), "tests", read_test_2, error);
}
