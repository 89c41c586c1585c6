/* What `lit -o` writes. LLVM's test-suite keeps its figures under each test's `metrics`. */
#include "schema/formats/reader.h"
#include "schema/metric.h"

static const char *const PASSING_CODES[] = {"PASS", "FLAKYPASS", "FIXED", NULL};

/* These go where the same figures of an LNT report go. */
static Total total_of(const char *model, const char *name)
{
    if (g_str_equal(name, "compile_time"))
        return (Total){"compile", model, CPU_TIME, 1};
    if (g_str_equal(name, "exec_time"))
        return (Total){"execution", model, CPU_TIME, 1};
    if (g_str_equal(name, "size"))
        return (Total){"compile", model, OUTPUT_SIZE, 1};
    return (Total){IMPORTED, model, name, 1};
}

static bool read_test(Import *import, json_t *test, GError **error)
{
    const char *model = read_name(test, "name", error);
    const char *code = model ? read_name(test, "code", error) : NULL;
    if (!code || !g_strv_contains(PASSING_CODES, code))
        return code;
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(test, "metrics"), name, value)
        if (json_is_number(value) && !read_total(import, value, name, total_of(model, name), error))
            return false;
    read_program_hash(import, model, json_object_get(json_object_get(test, "metrics"), "hash"));
    json_t *elapsed = json_object_get(test, "elapsed");
    return !elapsed || read_total(import, elapsed, "elapsed", total_of(model, "elapsed"), error);
}

bool read_lit(Import *import, json_t *json, GError **error)
{
    return read_each(import, json_object_get(json, "tests"), "tests", read_test, error);
}
