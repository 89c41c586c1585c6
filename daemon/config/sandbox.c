/* What a config hides from builds and compilers, and what it opens to them. */
#include "daemon/config/sections.h"

#include "daemon/config/claim.h"
#include "daemon/config/neighbours.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <unistd.h>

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
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".cache/huggingface/token",
};
#define DEEPEST_INCLUDE 4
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

/* The outermost folder with a .git that holds `path`, short of a home folder's dotfiles; or NULL.
 */
static char *find_checkout(const char *path)
{
    char *checkout = NULL;
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    for (char *end; (end = strrchr(folder, '/')); *end = '\0') {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);
        bool is_home = g_str_equal(folder, g_get_home_dir()) && !g_str_equal(folder, path);
        if (g_file_test(git, G_FILE_TEST_EXISTS) && !is_home) {
            g_free(checkout);
            checkout = g_strdup(folder);
        }
    }
    return checkout;
}

static bool can_be_made(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? access(path, W_OK) == 0 : can_be_made(parent);
}

/* Cargo, Go, Node and others read settings from every folder above the one that they build in. */
char *choose_workshop(const Config *config)
{
    g_autofree char *checkout = find_checkout(config->directory);
    if (!checkout)
        return g_strdup(config->state);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, config->state, -1);
    g_autofree char *name = g_strdup_printf("passwatch-builds/%.12s", digest);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".cache", NULL);
    g_autofree char *spare = g_strdup_printf("/var/tmp/passwatch-%u", geteuid());
    const char *caches[] = {g_get_user_cache_dir(), usual};
    const char *cache = spare;
    for (guint i = G_N_ELEMENTS(caches); i-- > 0;)
        if (!is_within(caches[i], checkout) && can_be_made(caches[i]))
            cache = caches[i];
    if (cache == spare && !files_make_private(spare, NULL))
        return g_strdup(config->state);
    g_autofree char *real = realpath(cache, NULL);
    return g_build_filename(real ? real : cache, name, NULL);
}

/* CI systems leave their token in a git config, or in a file that it includes. */
static void hide_git_config(GStrvBuilder *hidden, const char *path, int depth)
{
    g_autofree char *text = NULL;
    if (depth > DEEPEST_INCLUDE || !g_file_get_contents(path, &text, NULL, NULL))
        return;
    if (g_regex_match_simple("(?i)extraheader|https?://[^/\\s]*@", text, G_REGEX_RAW, 0))
        g_strv_builder_add(hidden, path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(GStrv) parts =
        g_regex_split_simple("(?im)^\\s*path\\s*=\\s*\"?(.*?)\"?\\s*$", text, G_REGEX_RAW, 0);
    for (char **part = parts; part[0] && part[1]; part += 2) {
        g_autofree char *included = g_str_has_prefix(part[1], "~/")
                                        ? g_build_filename(g_get_home_dir(), part[1] + 1, NULL)
                                        : g_canonicalize_filename(part[1], folder);
        hide_git_config(hidden, included, depth + 1);
    }
}

/* A submodule's name may have slashes, so its git folder may lie at any depth. */
static void hide_git_folder(GStrvBuilder *hidden, const char *git)
{
    g_autofree char *settings = g_build_filename(git, "config", NULL);
    bool is_git = g_file_test(settings, G_FILE_TEST_IS_REGULAR);
    hide_git_config(hidden, settings, 0);
    g_autofree char *inner = g_build_filename(git, is_git ? "modules" : NULL, NULL);
    g_autoptr(GDir) entries = g_dir_open(inner, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(inner, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            hide_git_folder(hidden, path);
    }
}

static void hide_git_credentials(GStrvBuilder *hidden, const char *checkout)
{
    if (!checkout)
        return;
    g_autofree char *git = g_build_filename(checkout, ".git", NULL);
    g_autofree char *link = NULL;
    /* In a worktree it is a file, which names a folder two below the shared one. */
    bool is_worktree =
        g_file_get_contents(git, &link, NULL, NULL) && g_str_has_prefix(link, GIT_LINK);
    g_autofree char *own =
        is_worktree ? g_canonicalize_filename(g_strchomp(link) + strlen(GIT_LINK), checkout) : NULL;
    g_autofree char *shared = own ? g_canonicalize_filename("../..", own) : NULL;
    hide_git_folder(hidden, shared ? shared : git);
}

/* With the configs that have used it, which may spell out secrets as this one may. */
static void hide_store(GStrvBuilder *hidden, const char *store)
{
    g_autoptr(GPtrArray) configs = claim_configs(store);
    FOR_EACH (const char, path, configs)
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(hidden, path);
    for (const char *const *end = (const char *[]){"", "-wal", "-shm", NULL}; *end; end++) {
        g_autofree char *part = g_strconcat(store, *end, NULL);
        g_strv_builder_add(hidden, part);
    }
}

/* The config's own, and those of the other branches that are watched from its folder. */
static void hide_stores(GStrvBuilder *hidden, const Config *config)
{
    hide_store(hidden, config->store);
    g_autofree char *branches = g_build_filename(config->directory, BRANCHES_FOLDER, NULL);
    g_autoptr(GDir) entries = g_dir_open(branches, 0, NULL);
    for (const char *name = ".."; entries && name; name = g_dir_read_name(entries)) {
        g_autofree char *folder = g_canonicalize_filename(name, branches);
        g_autofree char *store = g_build_filename(folder, STORE_FILE, NULL);
        hide_store(hidden, store);
    }
}

static GStrv hidden_paths(Config *config)
{
    g_autoptr(GStrvBuilder) hidden = g_strv_builder_new();
    /* The config may spell out an address that is a secret. */
    g_autofree char *own = g_canonicalize_filename(config->path, NULL);
    g_strv_builder_add_many(hidden, own, SERVICE_SECRETS, g_getenv("CREDENTIALS_DIRECTORY"), NULL);
    FOR_EACH (const char, file, config->vault.files)
        g_strv_builder_add(hidden, file);
    hide_stores(hidden, config);
    neighbours_hide(config, hidden);
    for (guint i = 0; i < G_N_ELEMENTS(CREDENTIALS); i++) {
        g_autofree char *path = g_build_filename(g_get_home_dir(), CREDENTIALS[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_strv_builder_add(hidden, path);
    }
    g_autofree char *checkout = find_checkout(config->directory);
    g_autofree char *global = g_build_filename(g_get_home_dir(), ".gitconfig", NULL);
    hide_git_config(hidden, global, 0);
    hide_git_credentials(hidden, checkout);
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
    config->guard = g_new0(Guard, 1);
    for (char **path = sandbox->writable; path && *path; path++)
        if (is_within(config->state, *path) || is_within(config->store, *path) ||
            is_within(config->workshop, *path))
            return yaml_fail(yaml, yaml_near(yaml, yaml_member(yaml, root, "build"), "writable"),
                             error, "%s holds passwatch's own state; name a path beside that",
                             *path);
    return true;
}

const Sandbox *config_sandbox(const Config *config)
{
    if (!config->wants_sandbox || sandbox_problem())
        return NULL;
    return config->guard->sandbox.hidden ? &config->guard->sandbox : &config->build.sandbox;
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
