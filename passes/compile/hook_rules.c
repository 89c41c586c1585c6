#include "passes/compile/hook_rules.h"

#include "schema/base/each.h"

json_t *hook_rules_to_json(const GPtrArray *rules)
{
    if (!rules)
        return NULL;
    json_t *list = json_array();
    FOR_EACH (const HookRule, rule, rules) {
        const Naming *naming = &rule->naming;
        json_t *functions =
            rule->functions ? json_from_words((const char *const *)rule->functions) : NULL;
        json_t *item =
            json_pack("{so* ss* ss* ss* ss* ss* ss* sb s[iiiii]}", "functions", functions,
                      "overrides", rule->overrides, "mentions", rule->mentions, "until",
                      rule->until, "file", rule->file, "row", rule->row, "attribute",
                      rule->attribute, "optional", rule->is_optional, "naming", naming->source,
                      naming->argument, naming->method_count, naming->places[0], naming->places[1]);
        if (rule->slot)
            json_object_set_new(item, "slot", json_integer(rule->slot));
        if (rule->replaces_plugin)
            json_object_set_new(item, "replaces_plugin", json_true());
        json_array_append_new(list, item);
    }
    return list;
}

static Naming naming_from_json(json_t *json)
{
    int parts[5] = {0};
    json_unpack(json, "[iiiii]", &parts[0], &parts[1], &parts[2], &parts[3], &parts[4]);
    return (Naming){parts[0], parts[1], parts[2], {parts[3], parts[4]}};
}

GPtrArray *hook_rules_from_json(const json_t *json)
{
    if (!json)
        return NULL;
    GPtrArray *rules = g_ptr_array_new_with_free_func((GDestroyNotify)hook_rule_free);
    size_t i;
    json_t *item;
    json_array_foreach (json, i, item) {
        const json_t *functions = json_object_get(item, "functions");
        HookRule rule = {
            .functions = functions ? json_to_words(functions) : NULL,
            .overrides = g_strdup(json_get_text(item, "overrides")),
            .mentions = g_strdup(json_get_text(item, "mentions")),
            .until = g_strdup(json_get_text(item, "until")),
            .file = g_strdup(json_get_text(item, "file")),
            .row = g_strdup(json_get_text(item, "row")),
            .attribute = g_strdup(json_get_text(item, "attribute")),
            .naming = naming_from_json(json_object_get(item, "naming")),
            .slot = (int)json_integer_value(json_object_get(item, "slot")),
            .replaces_plugin = json_is_true(json_object_get(item, "replaces_plugin")),
            .is_optional = json_is_true(json_object_get(item, "optional")),
        };
        g_ptr_array_add(rules, g_memdup2(&rule, sizeof rule));
    }
    return rules;
}
