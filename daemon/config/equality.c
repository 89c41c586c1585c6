#include "daemon/config/equality.h"

#include "daemon/config/values.h"
#include "passes/checks/runners/runner.h"
#include "passes/compile/equality_settings.h"

bool read_runner(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autoptr(GError) problem = NULL;
    return read_words(yaml, node, field, error) &&
           (runner_validate(*(const char *const **)field, &problem) ||
            yaml_fail(yaml, node, error, "%s", problem->message));
}

bool read_equality_mode(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    bool is_on;
    if (yaml_text(node) && g_ascii_strcasecmp(yaml_text(node), "required") == 0)
        *(EqualityMode *)field = EQUALITY_REQUIRED;
    else if (read_flag(yaml, node, &is_on, NULL))
        *(EqualityMode *)field = is_on ? EQUALITY_ON : EQUALITY_OFF;
    else
        return yaml_fail(yaml, node, error, "expected on, off or required");
    return true;
}

static bool read_dimension(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer builder,
                           GError **error)
{
    g_autofree char *text = g_strjoin("=", yaml_text(key), yaml_text(value), NULL);
    g_strv_builder_add(builder, text);
    return dimension_is_valid(text) ||
           yaml_fail(yaml, value, error, "expected a whole number of 1 or more");
}

bool read_dimensions(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!yaml_read_entries(yaml, node, read_dimension, builder, error))
        return false;
    g_strfreev(*(GStrv *)field);
    *(GStrv *)field = g_strv_builder_end(builder);
    return true;
}

bool read_tolerance(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return (yaml_text(node) && tolerance_parse(yaml_text(node), field)) ||
           yaml_fail(yaml, node, error, TOLERANCE_ADVICE);
}
