/* What a config hides from builds and compilers, and what it opens to them. */
#include "daemon/config/sections.h"

#include "schema/each.h"

/* Under the home folder: where common tools keep what lets them act as the user. */
static const char *const CREDENTIALS[] = {
    ".ssh",
    ".gnupg",
    ".netrc",
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh",
    ".config/glab-cli",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".docker",
    ".kube",
    ".pypirc",
    ".npmrc",
    ".cargo/credentials.toml",
    ".cache/huggingface/token",
};
#define GIT_LINK "gitdir: "
/* Where the systemd unit has the daemon's secrets. */
#define SERVICE_SECRETS "/etc/passwatch/secrets.env"

static bool is_within(const char *path, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    const char *outer = real ? real : folder;
    gsize length = outer[1] ? strlen(outer) : 0;
    return strncmp(path, outer, length) == 0 && (!path[length] || path[length] == '/');
}

/* CI systems leave their token in the checkout's git config. */
static void hide_git_credentials(GStrvBuilder *hidden, const char *checkout)
{
    g_autofree char *git = g_build_filename(checkout, ".git", NULL);
    g_autofree char *link = NULL;
    /* In a worktree it is a file, which names a folder two below the shared one. */
    bool is_worktree =
        g_file_get_contents(git, &link, NULL, NULL) && g_str_has_prefix(link, GIT_LINK);
    g_autofree char *own =
        is_worktree ? g_canonicalize_filename(g_strchomp(link) + strlen(GIT_LINK), checkout) : NULL;
    g_autofree char *path =
        g_canonicalize_filename(own ? "../../config" : "config", own ? own : git);
    g_autofree char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL) &&
        g_regex_match_simple("(?i)extraheader|https?://[^/\\s]*@", text, G_REGEX_RAW, 0))
        g_strv_builder_add(hidden, path);
}

static GStrv hidden_paths(const Config *config)
{
    g_autoptr(GStrvBuilder) hidden = g_strv_builder_new();
    /* The config may spell out an address that is a secret. */
    g_autofree char *own = g_canonicalize_filename(config->path, NULL);
    g_strv_builder_add_many(hidden, own, SERVICE_SECRETS, g_getenv("CREDENTIALS_DIRECTORY"), NULL);
    FOR_EACH (const char, file, config->vault.files)
        g_strv_builder_add(hidden, file);
    for (const char *const *end = (const char *[]){"", "-wal", "-shm", NULL}; *end; end++) {
        g_autofree char *part = g_strconcat(config->store, *end, NULL);
        g_strv_builder_add(hidden, part);
    }
    for (guint i = 0; i < G_N_ELEMENTS(CREDENTIALS); i++) {
        g_autofree char *path = g_build_filename(g_get_home_dir(), CREDENTIALS[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_strv_builder_add(hidden, path);
    }
    hide_git_credentials(hidden, config->directory);
    if (config->repository.value) {
        g_autofree char *local =
            g_canonicalize_filename(config->repository.value, config->directory);
        hide_git_credentials(hidden, local);
    }
    return g_strv_builder_end(hidden);
}

bool finish_sandbox(Yaml *yaml, yaml_node_t *root, Config *config, GError **error)
{
    Sandbox *sandbox = &config->build.sandbox;
    sandbox->hidden = hidden_paths(config);
    for (char **path = sandbox->writable; path && *path; path++)
        if (is_within(config->state, *path) || is_within(config->store, *path))
            return yaml_fail(yaml, yaml_near(yaml, yaml_member(yaml, root, "build"), "writable"),
                             error, "%s holds passwatch's own state; name a path beside that",
                             *path);
    return true;
}

const Sandbox *config_sandbox(const Config *config)
{
    return config->wants_sandbox && !sandbox_problem() ? &config->build.sandbox : NULL;
}

bool config_allows_pulls(const Config *config, GError **error)
{
    if (!config->on_pull_request.is_on)
        return fail(error, ERROR_INPUT, "`on_pull_request` is off");
    return !config->wants_sandbox || !sandbox_problem() ||
           fail(error, ERROR_INPUT,
                "no pull request runs without a sandbox, unless the config says `sandbox: off`: %s",
                sandbox_problem());
}
