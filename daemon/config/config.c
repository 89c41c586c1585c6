#include "daemon/config/sections.h"

#include "daemon/config/paths.h"
#include "daemon/config/values.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/base/suggest.h"
#include "schema/formats/file.h"

enum {
    LARGEST_CONFIG = 1 << 20,
    DEFAULT_PORT = 8470,
    DEFAULT_BUILD_TIMEOUT = 6 * 3600,
    DEFAULT_BISECT_BUDGET = 4 * 3600,
    DEFAULT_POLL = 5 * 60,
    DEFAULT_KEEP = 20,
};

static bool read_artifacts(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!read_list(yaml, node, field, error))
        return false;
    for (char **path = *(GStrv *)field; *path; path++)
        if (!**path || g_regex_match_simple("^/|(^|/)\\.\\.(/|$)|\\{build\\}", *path, 0, 0))
            return yaml_fail(yaml, node, error,
                             "the artifact \"%s\" is not a path inside the checkout, such as bin",
                             *path);
    return true;
}

/* A config for installed compilers has nothing to build. */
static bool only_opens_paths(const BuildConfig *build)
{
    return !build->command &&
           (build->sandbox.readable || build->sandbox.writable || build->sandbox.opens_sockets);
}

static bool read_build(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    static const Key KEYS[] = {{"command", read_text, offsetof(BuildConfig, command)},
                               {"artifacts", read_artifacts, offsetof(BuildConfig, artifacts)},
                               {"timeout", read_duration, offsetof(BuildConfig, timeout)},
                               {"keep", read_count, offsetof(BuildConfig, keep)},
                               {"incremental", read_flag, offsetof(BuildConfig, incremental)},
                               {"readable", read_paths, offsetof(BuildConfig, sandbox.readable)},
                               {"writable", read_paths, offsetof(BuildConfig, sandbox.writable)},
                               {"sockets", read_flag, offsetof(BuildConfig, sandbox.opens_sockets)},
                               {0}};
    const BuildConfig *build = field;
    return yaml_read_keys(yaml, node, KEYS, field, error) &&
           ((build->artifacts && *build->artifacts) || only_opens_paths(build) ||
            yaml_fail(yaml, node, error, "the build needs `artifacts`: what to keep of it"));
}

static bool read_api(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    static const Key KEYS[] = {{"url", read_text, offsetof(ApiConfig, url)},
                               {"token", read_secret, offsetof(ApiConfig, token)},
                               {"hook_secret", read_secret, offsetof(ApiConfig, hook_secret)},
                               {"public", read_flag, offsetof(ApiConfig, is_public)},
                               {0}};
    const ApiConfig *api = field;
    return yaml_read_keys(yaml, node, KEYS, field, error) &&
           (!api->url ||
            g_regex_match_simple("^https?://[^\\s<>()|@/]+(/[^\\s<>()|]*)?$", api->url, 0, 0) ||
            yaml_fail(yaml, yaml_near(yaml, node, "url"), error,
                      "expected an address such as https://passwatch.example.org"));
}

static bool read_listen(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    ApiConfig *api = field;
    g_autofree char *uri = g_strconcat("http://", yaml_text(node), NULL);
    g_clear_pointer(&api->host, g_free);
    if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &api->host, &api->port, NULL) ||
        api->port < 0 ||
        !(g_hostname_is_ip_address(api->host) || g_str_equal(api->host, "localhost")))
        return yaml_fail(yaml, node, error,
                         "expected an IP address and a port, as in 127.0.0.1:8470");
    return true;
}

static bool read_branch(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_text(yaml, node, field, error) &&
           (!g_regex_match_simple("^-|[\\s~^:?*\\[\\\\]|\\.\\.|@\\{", yaml_text(node), 0, 0) ||
            yaml_fail(yaml, node, error, "\"%s\" is not the name of a branch", yaml_text(node)));
}

static bool read_store(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_path(yaml, node, field, error) &&
           (!g_file_test(*(char **)field, G_FILE_TEST_IS_DIR) ||
            yaml_fail(yaml, node, error, "this is a folder; name a file, such as " STORE_FILE));
}

static bool read_repository(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    Secret *address = field;
    if (!read_address(yaml, node, address, error))
        return false;
    g_autofree char *typed = address->value;
    address->value = typed ? path_expand_home(typed) : NULL;
    return true;
}

#define FIELD(name) offsetof(Config, name)

static const Key KEYS[] = {
    {"repository", read_repository, FIELD(repository)},
    {"branch", read_branch, FIELD(branch)},
    {"machine", read_text, FIELD(machine)},
    {"build", read_build, FIELD(build)},
    {"sandbox", read_flag, FIELD(wants_sandbox)},
    {"store", read_store, FIELD(store)},
    {"executor", read_executor, FIELD(slurm)},
    {"slurm", read_slurm, FIELD(slurm)},
    {"bisect_budget", read_duration, FIELD(bisect_budget)},
    {"cores", read_count, FIELD(cores)},
    {"memory", read_size, FIELD(memory)},
    {"reduce_budget", read_duration, FIELD(reduce_budget)},
    {"corpus", read_corpus, FIELD(corpus)},
    {"pipelines", NULL, 0},
    {"schedules", NULL, 0},
    {"alerts", NULL, 0},
    {"on_push", NULL, 0},
    {"on_pull_request", NULL, 0},
    {"poll", read_duration, FIELD(poll)},
    {"listen", read_listen, FIELD(api)},
    {"api", read_api, FIELD(api)},
    {0},
};

/* Read in this order, wherever they stand, since each may refer to the ones before. */
static bool read_sections(Yaml *yaml, yaml_node_t *root, Config *config, GError **error)
{
    static const Key LISTS[] = {{"pipelines", read_pipeline, 0},
                                {"schedules", read_schedule, 0},
                                {"alerts", read_target, 0}};
    static const Key TRIGGERS[] = {{"on_push", read_trigger, FIELD(on_push)},
                                   {"on_pull_request", read_trigger, FIELD(on_pull_request)}};
    for (guint i = 0; i < G_N_ELEMENTS(LISTS); i++) {
        yaml_node_t *node = yaml_member(yaml, root, LISTS[i].name);
        if (node && !yaml_read_items(yaml, node, LISTS[i].read, config, error))
            return false;
    }
    for (guint i = 0; i < G_N_ELEMENTS(TRIGGERS); i++) {
        yaml_node_t *node = yaml_member(yaml, root, TRIGGERS[i].name);
        if (node && !read_trigger(yaml, node, (char *)config + TRIGGERS[i].offset, error))
            return false;
    }
    return true;
}

static bool read_config(Yaml *yaml, Config *config, GError **error)
{
    yaml_node_t *root = yaml_document_get_root_node(&yaml->document);
    if (!yaml_read_keys(yaml, root, KEYS, config, error))
        return false;
    config->ref = g_strconcat("refs/heads/", config->branch, NULL);
    place_state(config);
    if (!read_sections(yaml, root, config, error) || !finish_sandbox(yaml, root, config, error))
        return false;
    if (!host_is_loopback(config->api.host) && !config->api.is_public &&
        !secret_is_configured(&config->api.token))
        return yaml_fail(yaml, yaml_near(yaml, root, "listen"), error,
                         "others can reach this address; set `api.token`, or `api.public: true` to "
                         "let anyone read");
    ApiConfig *api = &config->api;
    if (!api->url && api->port && host_is_loopback(config->api.host))
        api->url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, api->host, api->port, "", NULL, NULL);
    return true;
}

Config *config_parse(const char *path, const char *text, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autoptr(Config) config = g_atomic_rc_box_new(Config);
    *config = (Config){
        .path = g_strdup(path),
        .text = g_strdup(text),
        .directory = realpath(folder, NULL),
        .branch = g_strdup(DEFAULT_BRANCH),
        .build = {.timeout = DEFAULT_BUILD_TIMEOUT, .keep = DEFAULT_KEEP},
        .wants_sandbox = true,
        .slurm = slurm_config_default(),
        .bisect_budget = DEFAULT_BISECT_BUDGET,
        .corpus = g_ptr_array_new_with_free_func(corpus_entry_free),
        .pipelines = g_ptr_array_new_with_free_func(pipeline_config_free),
        .schedules = g_ptr_array_new_with_free_func(schedule_free),
        .targets = g_ptr_array_new_with_free_func(target_free),
        .poll = DEFAULT_POLL,
        .api = {.host = g_strdup("127.0.0.1"), .port = DEFAULT_PORT},
        .vault = vault_new(),
    };
    if (!config->directory) {
        files_fail(error, "find", folder);
        return NULL;
    }
    g_auto(Yaml) yaml = {.context = config};
    if (!yaml_open(&yaml, path, text, error) || !read_config(&yaml, config, error))
        return NULL;
    return g_steal_pointer(&config);
}

static bool is_readable_config(const char *path, char **text, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT,
                    "there is no %s; `passwatch init` writes one, and -c FILE names one elsewhere",
                    path);
    *text = file_read_text(path, error);
    return *text && (strlen(*text) <= LARGEST_CONFIG ||
                     fail(error, ERROR_INPUT, "%s is larger than 1 MiB", path));
}

Config *config_load(const char *path, GError **error)
{
    path = path ? path : DEFAULT_CONFIG;
    g_autofree char *text = NULL;
    return is_readable_config(path, &text, error) ? config_parse(path, text, error) : NULL;
}

static void config_clear(gpointer data)
{
    Config *config = data;
    g_free(config->path);
    g_free(config->text);
    g_free(config->directory);
    g_free(config->state);
    g_free(config->workshop);
    g_free(config->run_memory);
    g_free(config->cache);
    g_free(config->store);
    secret_clear(&config->repository);
    g_free(config->branch);
    g_free(config->ref);
    g_free(config->machine);
    g_free(config->build.command);
    g_strfreev(config->build.artifacts);
    sandbox_clear(&config->build.sandbox);
    if (config->guard)
        sandbox_clear(&config->guard->sandbox);
    g_free(config->guard);
    g_ptr_array_unref(config->corpus);
    slurm_config_clear(&config->slurm);
    g_ptr_array_unref(config->pipelines);
    g_ptr_array_unref(config->schedules);
    g_ptr_array_unref(config->targets);
    g_strfreev(config->on_push.pipelines);
    g_strfreev(config->on_pull_request.pipelines);
    g_free(config->api.host);
    g_free(config->api.url);
    secret_clear(&config->api.token);
    secret_clear(&config->api.hook_secret);
    vault_clear(&config->vault);
}

Config *config_ref(Config *config)
{
    return g_atomic_rc_box_acquire(config);
}

void config_unref(Config *config)
{
    g_atomic_rc_box_release_full(config, config_clear);
}

bool host_is_loopback(const char *host)
{
    return host && (g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
                    (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127.")));
}
