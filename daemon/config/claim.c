#include "daemon/config/claim.h"

#include "daemon/config/paths.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/formats/file.h"

#define SUFFIX "-branch"

typedef struct {
    char *branch;       /* NULL while the store has no claim */
    GPtrArray *configs; /* absolute paths */
} Claim;

static void claim_clear(Claim *claim)
{
    g_free(claim->branch);
    g_ptr_array_unref(claim->configs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

/* The first line is the branch. The others are paths from the store's folder. */
static Claim claim_read(const char *store)
{
    g_autofree char *path = g_strconcat(store, SUFFIX, NULL);
    g_autofree char *folder = g_path_get_dirname(store);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
    Claim claim = {g_strdup(lines[0]), g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 1; i < g_strv_length(lines); i++)
        g_ptr_array_add(claim.configs, g_canonicalize_filename(lines[i], folder));
    return claim;
}

GPtrArray *claim_configs(const char *store)
{
    g_auto(Claim) claim = claim_read(store);
    return g_ptr_array_ref(claim.configs);
}

/* Relative where the store lies under the config's folder, since that folder may move. */
static void append_config(GString *text, const char *path, const char *store)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *start = g_path_get_dirname(store);
    g_autofree char *route = files_within(store, folder) ? files_route(start, folder, path) : NULL;
    g_string_append_printf(text, "\n%s", route ? route : path);
}

static char *own_path(const Config *config)
{
    g_autofree char *name = g_path_get_basename(config->path);
    return g_build_filename(config->directory, name, NULL);
}

/* The branch that the config at `path` keeps in `store`, or NULL. A file that is being edited, and
 * does not parse, yields `if_broken`. */
static char *branch_kept(const char *path, const char *store, const char *if_broken)
{
    g_autofree char *text = file_read_text(path, NULL);
    g_auto(Yaml) yaml = {0};
    if (!text || !yaml_open(&yaml, path, text, NULL))
        return text ? g_strdup(if_broken) : NULL;
    const yaml_node_t *root = yaml_document_get_root_node(&yaml.document);
    const char *typed = yaml_text(yaml_member(&yaml, root, "store"));
    const char *branch = yaml_text(yaml_member(&yaml, root, "branch"));
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *named = path_expand_home(typed ? typed : STATE_FOLDER "/" STORE_FILE);
    g_autofree char *its_store = g_canonicalize_filename(named, folder);
    return yaml_member(&yaml, root, "repository") && g_str_equal(its_store, store)
               ? g_strdup(branch ? branch : DEFAULT_BRANCH)
               : NULL;
}

/* A config that is gone may only have another name. */
static char *find_renamed(const char *gone, const char *store, const char *branch)
{
    g_autofree char *folder = g_path_get_dirname(gone);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_yaml = g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml");
        g_autofree char *kept = is_yaml ? branch_kept(path, store, NULL) : NULL;
        if (g_strcmp0(kept, branch) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *claim_find_rival(const Config *config, const char *store)
{
    g_auto(Claim) claim = claim_read(store);
    if (!secret_is_configured(&config->repository) || g_strcmp0(claim.branch, config->branch) == 0)
        return NULL;
    if (!claim.branch)
        g_ptr_array_add(claim.configs, g_build_filename(config->directory, DEFAULT_CONFIG, NULL));
    g_autofree char *own = own_path(config);
    FOR_EACH (const char, listed, claim.configs) {
        g_autofree char *path = !claim.branch || g_file_test(listed, G_FILE_TEST_EXISTS)
                                    ? g_strdup(listed)
                                    : find_renamed(listed, store, claim.branch);
        g_autofree char *kept =
            path && !g_str_equal(path, own) ? branch_kept(path, store, claim.branch) : NULL;
        if (kept && !g_str_equal(kept, config->branch))
            return g_steal_pointer(&path);
    }
    return NULL;
}

GStrv claim_sharers(const Config *config)
{
    g_auto(Claim) claim = claim_read(config->store);
    g_autofree char *own = own_path(config);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    FOR_EACH (const char, path, claim.configs) {
        g_autofree char *kept = branch_kept(path, config->store, claim.branch);
        if (!g_str_equal(path, own) && g_strcmp0(kept, config->branch) == 0)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

bool claim_store(const Config *config, GError **error)
{
    g_autofree char *rival = claim_find_rival(config, config->store);
    if (rival)
        return fail(error, ERROR_INPUT,
                    "a store holds one branch, and %s keeps another than %s in %s; give %s a "
                    "`store` of its own",
                    rival, config->branch, config->store, config->path);
    g_auto(Claim) claim = claim_read(config->store);
    g_autofree char *own = own_path(config);
    if (g_strcmp0(claim.branch, config->branch) != 0)
        g_ptr_array_set_size(claim.configs, 0);
    if (!secret_is_configured(&config->repository) ||
        g_ptr_array_find_with_equal_func(claim.configs, own, g_str_equal, NULL))
        return true;
    g_ptr_array_add(claim.configs, g_steal_pointer(&own));
    g_autoptr(GString) text = g_string_new(config->branch);
    FOR_EACH (const char, path, claim.configs)
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            append_config(text, path, config->store);
    /* Someone who may only read the store leaves no claim. */
    g_autofree char *file = g_strconcat(config->store, SUFFIX, NULL);
    g_file_set_contents(file, g_string_append_c(text, '\n')->str, -1, NULL);
    return true;
}
