/* What hyperfine writes with --export-json. */
#include "schema/formats/reader.h"
#include "schema/metric.h"

/* Commands that differ only in a parameter of their --prepare have the same text. */
static char *model_name(const char *command, json_t *parameters)
{
    GString *name = g_string_new(command);
    const char *key;
    json_t *value;
    json_object_foreach (parameters, key, value)
        if (json_is_string(value))
            g_string_append_printf(name, " [%s=%s]", key, json_string_value(value));
    return g_string_free(name, FALSE);
}

static bool read_command(Import *import, json_t *json, GError **error)
{
    const char *command = read_name(json, "command", error);
    if (!command)
        return false;
    json_t *times = json_object_get(json, "times");
    bool has_failed = false;
    size_t i;
    json_t *code;
    json_array_foreach (json_object_get(json, "exit_codes"), i, code) {
        /* A run that a signal ended has null. */
        if (!json_is_number(code) || json_number_value(code) != 0) {
            json_array_set_new(times, i, json_null());
            has_failed = true;
        }
    }
    g_autofree char *model = model_name(command, json_object_get(json, "parameters"));
    if (!read_total(import, times, "times", (Total){IMPORTED, model, WALL_TIME, 1}, error))
        return false;
    /* These are means over all runs, the failed ones too. */
    double user;
    double system;
    if (has_failed || json_unpack(json, "{sF sF}", "user", &user, "system", &system) != 0)
        return true;
    g_autoptr(json_t) sum = json_real(user + system);
    return read_total(import, sum, "user", (Total){IMPORTED, model, CPU_TIME, 1}, error);
}

bool read_hyperfine(Import *import, json_t *json, GError **error)
{
    return read_each(import, json_object_get(json, "results"), "results", read_command, error);
}
