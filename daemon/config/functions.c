#include "daemon/config/functions.h"

#include "daemon/config/values.h"
#include "probes/hooks/rule.h"

enum {
    ARGUMENT_REGISTERS = 6
};

static bool read_number(Yaml *yaml, yaml_node_t *node, guint64 least, guint64 most, guint64 *number,
                        GError **error)
{
    const char *text = yaml_text(node);
    return (text && g_ascii_string_to_unsigned(text, 10, least, most, number, NULL)) ||
           yaml_fail(yaml, node, error, "expected a number from %d to %d", (int)least, (int)most);
}

static bool read_argument(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    guint64 number = 0;
    if (!read_number(yaml, node, 1, ARGUMENT_REGISTERS, &number, error))
        return false;
    ((Naming *)field)->argument = number - 1;
    return true;
}

static bool read_slot(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    guint64 slot = 0;
    if (!read_number(yaml, node, 0, G_MAXUINT16, &slot, error))
        return false;
    *(int *)field = (int)slot + 1;
    return true;
}

static bool read_method(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    Naming *naming = field;
    guint64 slot = 0;
    if (naming->method_count == NAME_METHODS)
        return yaml_fail(yaml, node, error, "expected at most %d methods", NAME_METHODS);
    if (!read_number(yaml, node, 0, G_MAXUINT16, &slot, error))
        return false;
    naming->source = NAMED_BY_METHODS;
    naming->places[naming->method_count++] = slot;
    return true;
}

static bool read_methods(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return yaml_read_items(yaml, node, read_method, field, error);
}

static bool read_member(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    HookRule *rule = field;
    Naming *naming = &rule->naming;
    const char *text = yaml_text(node);
    if (text && (g_ascii_isalpha(*text) || *text == '_' || *text == '.')) {
        naming->source = NAMED_BY_ATTRIBUTE;
        return read_text(yaml, node, (gpointer)&rule->attribute, error);
    }
    guint64 offset = 0;
    if (!read_number(yaml, node, 0, G_MAXUINT16, &offset, error))
        return false;
    naming->source = NAMED_BY_MEMBER;
    naming->places[0] = offset;
    return true;
}

/* As people copy it from a debugger or from the source: `(anonymous namespace)::fold(Graph &)`. */
static char *as_pattern(char *text)
{
    GString *name = g_string_new(text);
    g_free(text);
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    g_string_replace(name, "operator()", "operator\n", 0);
    if (!strchr(name->str, '<') && !strchr(name->str, '{'))
        g_string_truncate(name, strcspn(name->str, "("));
    g_string_replace(name, "operator\n", "operator()", 0);
    g_string_erase(name, 0, (gssize)strspn(name->str, " :"));
    return g_strchomp(g_string_free(name, FALSE));
}

static bool read_pattern(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!read_text(yaml, node, field, error))
        return false;
    *(char **)field = as_pattern(*(char **)field);
    return true;
}

static bool read_patterns(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!read_list(yaml, node, field, error))
        return false;
    for (char **pattern = *(GStrv *)field; *pattern; pattern++)
        *pattern = as_pattern(*pattern);
    return **(GStrv *)field || yaml_fail(yaml, node, error, "expected a function's name");
}

static const Key KEYS[] = {
    {"function", read_patterns, offsetof(HookRule, functions)},
    {"overrides", read_pattern, offsetof(HookRule, overrides)},
    {"mentions", read_text, offsetof(HookRule, mentions)},
    {"slot", read_slot, offsetof(HookRule, slot)},
    {"until", read_pattern, offsetof(HookRule, until)},
    {"file", read_text, offsetof(HookRule, file)},
    {"row", read_text, offsetof(HookRule, row)},
    {"argument", read_argument, offsetof(HookRule, naming)},
    {"name_methods", read_methods, offsetof(HookRule, naming)},
    {"name_member", read_member, 0},
    {"optional", read_flag, offsetof(HookRule, is_optional)},
    {"replaces_plugin", read_flag, offsetof(HookRule, replaces_plugin)},
    {0},
};

static bool read_rule(Yaml *yaml, yaml_node_t *node, gpointer rules, GError **error)
{
    HookRule *rule = g_new0(HookRule, 1);
    g_ptr_array_add(rules, rule);
    if (yaml_text(node))
        return read_patterns(yaml, node, (gpointer)&rule->functions, error);
    if (!yaml_read_keys(yaml, node, KEYS, rule, error))
        return false;
    if (!rule->overrides == !(rule->functions || rule->mentions))
        return yaml_fail(yaml, node, error,
                         "expected one of `function`, `overrides` and `mentions`");
    if (rule->overrides && !strstr(rule->overrides, "::") && !strchr(rule->overrides, '.'))
        return yaml_fail(yaml, node, error,
                         "`overrides` takes a method, as in Pass::run or mycc.Pass.run");
    return true;
}

bool read_functions(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    GPtrArray *presets = *(GPtrArray **)field;
    GPtrArray *rules = g_ptr_array_new_with_free_func((GDestroyNotify)hook_rule_free);
    *(GPtrArray **)field = rules;
    bool is_read = yaml_read_items(yaml, node, read_rule, rules, error);
    if (presets)
        g_ptr_array_extend_and_steal(rules, presets);
    return is_read;
}
