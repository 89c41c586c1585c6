#include "daemon/config/secrets.h"

#include "daemon/config/config.h"
#include "daemon/config/paths.h"
#include "daemon/config/values.h"
#include "schema/base/each.h"

enum {
    SHORTEST_MASKED = 4 /* masking less would shred ordinary text */
};

Vault vault_new(void)
{
    return (Vault){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

void vault_clear(Vault *vault)
{
    g_ptr_array_unref(vault->values);
    g_ptr_array_unref(vault->variables);
    g_ptr_array_unref(vault->files);
    g_ptr_array_unref(vault->others);
}

void vault_add(Vault *vault, const char *value)
{
    if (!value || strlen(value) < SHORTEST_MASKED)
        return;
    /* Longest first, so that a secret inside another leaves nothing of the outer one. */
    guint at = 0;
    while (at < vault->values->len && strlen(vault->values->pdata[at]) > strlen(value))
        at++;
    g_ptr_array_insert(vault->values, (gint)at, g_strdup(value));
}

static void add_credentials(Vault *vault, const char *address)
{
    g_autofree char *credentials = address_credentials(address);
    if (!credentials)
        return;
    const char *password = strchr(credentials, ':') ? strchr(credentials, ':') + 1 : credentials;
    g_autofree char *unescaped = g_uri_unescape_string(password, NULL);
    vault_add(vault, credentials);
    vault_add(vault, password);
    vault_add(vault, unescaped);
}

/* NULL for an empty one. A pipe would give its text only once. */
static char *read_again(const char *file)
{
    g_autofree char *text = NULL;
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
                   g_file_get_contents(file, &text, NULL, NULL) && *g_strstrip(text)
               ? g_steal_pointer(&text)
               : NULL;
}

char *vault_mask(const Vault *vault, const char *text)
{
    if (!text)
        return NULL;
    GString *masked = g_string_new(text);
    Vault now = vault_new();
    FOR_EACH (const char, value, vault->values)
        vault_add(&now, value);
    FOR_EACH (const char, file, vault->files) {
        g_autofree char *value = read_again(file);
        vault_add(&now, value);
        add_credentials(&now, value);
    }
    FOR_EACH (const char, value, now.values)
        g_string_replace(masked, value, "***", 0);
    vault_clear(&now);
    return g_string_free(masked, FALSE);
}

GStrv vault_clean_environment(const Vault *vault)
{
    GStrv environment = g_get_environ();
    FOR_EACH (const char, variable, vault->variables)
        environment = g_environ_unsetenv(environment, variable);
    FOR_EACH (const char, variable, vault->others)
        environment = g_environ_unsetenv(environment, variable);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_ptr_array_find_with_equal_func(vault->values, g_getenv(*name), g_str_equal, NULL))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

typedef struct {
    char *variable;
    char *file;
} Source;

static void fetch_secret(Config *config, const Source *source, const char *place, Secret *secret)
{
    g_autoptr(GError) problem = NULL;
    if (source->variable) {
        secret->value = g_strdup(g_getenv(source->variable));
        g_ptr_array_add(config->vault.variables, g_strdup(source->variable));
    } else {
        g_ptr_array_add(config->vault.files, g_strdup(source->file));
        secret->file = g_strdup(source->file);
        g_file_get_contents(source->file, &secret->value, NULL, &problem);
    }
    if (secret->value && !*g_strstrip(secret->value))
        g_clear_pointer(&secret->value, g_free);
    if (problem)
        secret->missing = g_strdup_printf("%s: %s", place, problem->message);
    else if (!secret->value)
        secret->missing = g_strdup_printf("%s: %s is empty or not set", place,
                                          source->variable ? source->variable : source->file);
    vault_add(&config->vault, secret->value);
}

bool read_secret(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    static const Key KEYS[] = {{"env", read_text, offsetof(Source, variable)},
                               {"file", read_path, offsetof(Source, file)},
                               {0}};
    Source source = {0};
    bool is_read =
        (node->type != YAML_MAPPING_NODE || yaml_read_keys(yaml, node, KEYS, &source, error)) &&
        (!source.variable != !source.file ||
         yaml_fail(yaml, node, error, "a secret is given as {env: NAME} or {file: PATH}"));
    g_autofree char *place = yaml_place(yaml, node);
    secret_clear(field);
    if (is_read)
        fetch_secret(yaml->context, &source, place, field);
    g_free(source.variable);
    g_free(source.file);
    return is_read;
}

char *address_credentials(const char *url)
{
    const char *start = url && g_str_has_prefix(url, "http") ? strstr(url, "://") : NULL;
    if (!start)
        return NULL;
    start += strlen("://");
    const char *end = memrchr(start, '@', strcspn(start, "/"));
    return end ? g_strndup(start, end - start) : NULL;
}

char *address_without_credentials(const char *url)
{
    g_autofree char *credentials = address_credentials(url);
    if (!credentials)
        return g_strdup(url);
    const char *start = strstr(url, "://") + strlen("://");
    return g_strdup_printf("%.*s%s", (int)(start - url), url, start + strlen(credentials) + 1);
}

bool read_address(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    Secret *address = field;
    secret_clear(address);
    if (!(yaml_text(node) ? read_text(yaml, node, (gpointer)&address->value, error)
                          : read_secret(yaml, node, address, error)))
        return false;
    add_credentials(&((Config *)yaml->context)->vault, address->value);
    return true;
}

void secret_clear(Secret *secret)
{
    g_clear_pointer(&secret->value, g_free);
    g_clear_pointer(&secret->missing, g_free);
    g_clear_pointer(&secret->file, g_free);
}

/* A file may be empty for a moment while it is written. */
char *secret_read(const Secret *secret)
{
    char *fresh = secret->file ? read_again(secret->file) : NULL;
    return fresh ? fresh : g_strdup(secret->value);
}

bool secret_is_configured(const Secret *secret)
{
    return secret->value || secret->missing;
}

bool secret_require(const Secret *secret, GError **error)
{
    g_autofree char *value = secret_read(secret);
    return !secret->missing || value || fail(error, ERROR_INPUT, "%s", secret->missing);
}

bool secret_matches(const char *secret, const char *offered)
{
    if (!secret || !offered)
        return false;
    /* How long two digests agree tells nothing of how long their inputs do. */
    g_autofree char *expected = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *actual = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    char difference = 0;
    for (gsize i = 0; expected[i]; i++)
        difference = (char)(difference | (expected[i] ^ actual[i]));
    return !difference;
}
