#include "probes/hooks/rule.h"

void hook_rule_free(HookRule *rule)
{
    g_strfreev(rule->functions);
    g_free(rule->overrides);
    g_free(rule->mentions);
    g_free(rule->until);
    g_free(rule->file);
    g_free(rule->row);
    g_free(rule->attribute);
    g_free(rule);
}

bool hook_rule_overrides_natively(const HookRule *rule)
{
    return rule->overrides && strstr(rule->overrides, "::");
}

char *hook_rule_describe(const HookRule *rule)
{
    if (rule->functions)
        return g_strjoinv(" or ", rule->functions);
    return g_strdup(rule->overrides ? rule->overrides : rule->mentions);
}
