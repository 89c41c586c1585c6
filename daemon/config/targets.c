/* Alert targets. */
#include "daemon/config/sections.h"
#include "daemon/config/values.h"
#include "schema/base/each.h"

#define FIELD(name) offsetof(Target, name)
#define COMMON_KEYS                                                                                \
    {"type", NULL, 0}, {"name", read_text, FIELD(name)},                                           \
    {                                                                                              \
        "url", read_address, FIELD(url)                                                            \
    }

static const Key SLACK_KEYS[] = {COMMON_KEYS, {0}};
static const Key WEBHOOK_KEYS[] = {COMMON_KEYS, {"secret", read_secret, FIELD(secret)}, {0}};
static const Key FORGE_KEYS[] = {COMMON_KEYS,
                                 {"project", read_text, FIELD(project)},
                                 {"token", read_secret, FIELD(token)},
                                 {"context", read_text, FIELD(context)},
                                 {"api_version", read_text, FIELD(api_version)},
                                 {0}};

static bool read_type(Yaml *yaml, yaml_node_t *node, Target *target, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "webhook", "slack", NULL);
    for (const Forge *forge = FORGES; forge->type; forge++)
        g_strv_builder_add(builder, forge->type);
    g_auto(GStrv) types = g_strv_builder_end(builder);
    if (!read_choice(yaml, node, (const char *const *)types, (gpointer)&target->type, error))
        return false;
    for (const Forge *forge = FORGES; forge->type; forge++)
        if (g_str_equal(forge->type, target->type))
            target->forge = forge;
    target->url.value = g_strdup(target->forge ? target->forge->default_url : NULL);
    return true;
}

/* The outbox knows a target by its name. */
static char *default_name(const Config *config, const Target *target)
{
    char *name = g_strdup(target->type);
    for (int number = 2; config_target(config, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", target->type, number);
    }
    return name;
}

static bool check_target(Yaml *yaml, yaml_node_t *node, const Target *target, GError **error)
{
    const char *scheme = target->url.value ? g_uri_peek_scheme(target->url.value) : "http";
    if (!secret_is_configured(&target->url) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, scheme ? scheme : ""))
        return yaml_fail(yaml, yaml_near(yaml, node, "url"), error,
                         "a %s alert needs a `url` that starts with http:// or https://",
                         target->type);
    if (target->forge && (!target->project || !secret_is_configured(&target->token)))
        return yaml_fail(yaml, node, error, "a %s alert needs a `project` and a `token`",
                         target->type);
    return config_target(yaml->context, target->name) == target ||
           yaml_fail(yaml, node, error, "two alerts are named \"%s\"", target->name);
}

bool read_target(Yaml *yaml, yaml_node_t *node, gpointer data, GError **error)
{
    Config *config = data;
    Target *target = g_new0(Target, 1);
    target->context = g_strdup("passwatch");
    target->api_version = g_strdup("2022-11-28");
    g_ptr_array_add(config->targets, target);

    yaml_node_t *type = yaml_member(yaml, node, "type");
    if (!type)
        return yaml_fail(yaml, node, error, "an alert needs a `type`");
    if (!read_type(yaml, type, target, error))
        return false;
    bool is_slack = g_str_equal(target->type, "slack");
    const Key *keys = target->forge ? FORGE_KEYS : is_slack ? SLACK_KEYS : WEBHOOK_KEYS;
    if (!yaml_read_keys(yaml, node, keys, target, error))
        return false;
    if (!target->name)
        target->name = default_name(config, target);
    if (is_slack)
        vault_add(&config->vault, target->url.value);
    return check_target(yaml, node, target, error);
}

void target_free(gpointer data)
{
    Target *target = data;
    g_free(target->name);
    g_free(target->type);
    secret_clear(&target->url);
    secret_clear(&target->token);
    secret_clear(&target->secret);
    g_free(target->project);
    g_free(target->context);
    g_free(target->api_version);
    g_free(target);
}

bool target_is_usable(const Target *target, GError **error)
{
    return secret_require(&target->url, error) && secret_require(&target->token, error) &&
           secret_require(&target->secret, error);
}

const Target *config_target(const Config *config, const char *name)
{
    FOR_EACH (const Target, target, config->targets)
        if (g_strcmp0(target->name, name) == 0)
            return target;
    return NULL;
}
