#include "daemon/git/mirror.h"

#include "daemon/git/settings.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <glib/gstdio.h>

/* The mirror's name for where objects come from that a partial clone lacks. */
#define PROMISOR "remote.source"
/* What a clone's config says of reaching its remotes. CI systems keep their token there. */
#define ACCESS_KEYS "^(http\\.|credential\\.|url\\..*\\.|core\\.sshcommand\n|lfs\\.url\n)"
#define NO_FILES "--filter=blob:none"
#define SERVE_PARTS                                                                                \
    "--upload-pack=git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true "      \
    "upload-pack"

static char *setting_of(const Repository *repository, const char *key)
{
    return repository_git(repository, repository->address, NULL, "config", "--local", "--get", key,
                          NULL);
}

/* Absolute, and without credentials, which go into the environment. */
static char *address_of_remote(const Repository *repository, const char *remote)
{
    g_autofree char *key = g_strdup_printf("remote.%s.url", remote);
    g_autofree char *url = setting_of(repository, key);
    if (!url)
        return NULL;
    git_add_credentials(&repository->clone->environment, url);
    return git_address(url, repository->address);
}

static void take_access_settings(const Repository *repository)
{
    g_autoptr(GPtrArray) settings =
        git_list_settings(repository->environment, repository->address, true);
    for (guint i = settings->len; i-- > 0;)
        if (!g_regex_match_simple(ACCESS_KEYS, settings->pdata[i], G_REGEX_RAW, 0))
            g_ptr_array_remove_index(settings, i);
    git_take_settings(&repository->clone->environment, settings);
}

/* Finds out, once, what kind of clone a local repository is. */
static const Clone *study(const Repository *repository)
{
    Clone *clone = repository->clone;
    if (!repository->is_local || clone->environment)
        return clone;
    clone->environment = g_strdupv(repository->environment);
    take_access_settings(repository);
    g_autofree char *key = g_strdup_printf("branch.%s.remote", repository->config->branch);
    g_autofree char *tracked = setting_of(repository, key);
    clone->origin = address_of_remote(repository, tracked ? tracked : "origin");

    g_autofree char *partial =
        repository_git(repository, repository->address, NULL, "config", "--local", "--get-regexp",
                       "^remote\\..*\\.partialclonefilter$", NULL);
    g_auto(GStrv) parts = g_regex_split_simple("^remote\\.(.*)\\.partialclonefilter (.*)",
                                               partial ? partial : "", 0, 0);
    g_autofree char *promisor = partial ? address_of_remote(repository, parts[1]) : NULL;
    git_configure(&clone->environment, PROMISOR ".url", promisor ? promisor : repository->address);
    if (partial) {
        clone->lacks_folders = strstr(parts[2], "tree:");
        clone->objects = repository_git(repository, repository->address, NULL, "rev-parse",
                                        "--path-format=absolute", "--git-path", "objects", NULL);
    }
    return clone;
}

const char *mirror_origin(const Repository *repository)
{
    return study(repository)->origin ? repository->clone->origin : repository->address;
}

/* Only the worker writes to the mirror, so a lock file there is left from a killed git. A power cut
 * leaves empty files. Yields whether the rest is of use. */
static bool clear_up(const char *folder)
{
    bool is_sound = true;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status = {0};
        if (g_str_has_suffix(name, ".lock"))
            g_remove(path);
        else if (g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            is_sound &= clear_up(path);
        else if (status.st_size == 0 &&
                 g_regex_match_simple(
                     "^([0-9a-f]{38,}|.*\\.(pack|idx|graph)|commit-graph.*|HEAD|config|" DAMAGE_MARK
                     ")$",
                     name, G_REGEX_RAW, 0))
            is_sound = false;
    }
    return is_sound;
}

const char *mirror_format_option(const char *hash)
{
    return strcspn(hash, " \t") == 64 ? "--object-format=sha256" : "--object-format=sha1";
}

static bool initialise(const Repository *repository, const char *folder, const char *hash,
                       GError **error)
{
    return files_make_folder(folder, error) &&
           repository_do(repository, folder, error, "init", "--bare", "--quiet",
                         mirror_format_option(hash), NULL);
}

bool mirror_make(const Repository *repository, const char *folder, const char *hash, GError **error)
{
    return (clear_up(folder) || files_remove_surely(folder, error)) &&
           initialise(repository, folder, hash, error);
}

/* Loose objects are few and small. As copies, they cannot take the clone's with them when torn. */
static bool copy_loose_objects(const char *objects)
{
    bool is_done = true;
    for (guint first_byte = 0; first_byte <= G_MAXUINT8; first_byte++) {
        g_autofree char *folder = g_strdup_printf("%s/%02x", objects, first_byte);
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        for (const char *name; entries && (name = g_dir_read_name(entries));)
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        FOR_EACH (const char, path, paths) {
            g_autoptr(GBytes) bytes = files_map(path, NULL);
            is_done =
                is_done && bytes && g_remove(path) == 0 &&
                files_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
        }
    }
    return is_done;
}

/* Hard links to its packs cost nothing, and outlast whatever becomes of the clone. Where that
 * fails, the fetch copies. */
static void borrow_objects(const Repository *repository)
{
    g_autofree char *young = g_strconcat(repository->mirror, ".new", NULL);
    g_autofree char *objects = g_build_filename(young, "objects", NULL);
    files_remove_tree(young);
    if (repository->is_local && !study(repository)->objects &&
        repository_do(repository, repository->config->directory, NULL, "clone", "--quiet", "--bare",
                      "--template=", "--reject-shallow", "--dissociate", "--", repository->address,
                      young, NULL) &&
        copy_loose_objects(objects))
        g_rename(young, repository->mirror);
    files_remove_tree(young);
}

/* A mirror has to name its objects as the repository does, which only an empty one can change. */
static bool prepare(const Repository *repository, GError **error)
{
    const char *mirror = repository->mirror;
    g_autofree char *head = g_build_filename(mirror, "HEAD", NULL);
    bool is_sound = clear_up(mirror) && g_file_test(head, G_FILE_TEST_EXISTS);
    g_autofree char *listing = is_sound
                                   ? repository_git(repository, mirror, error, "for-each-ref",
                                                    "--count=1", "--format=%(objectname)", NULL)
                                   : g_strdup("");
    if (listing && !*listing) {
        g_free(listing);
        listing = repository_git(repository, repository->config->directory, error, "ls-remote",
                                 "--", repository->address, "HEAD", "refs/heads/*", NULL);
        if (listing) {
            files_remove_tree(mirror);
            borrow_objects(repository);
        }
    }
    return listing && initialise(repository, mirror, listing, error) &&
           repository_do(repository, mirror, error, "symbolic-ref", "HEAD", repository->config->ref,
                         NULL);
}

/* A partial clone can serve commits and folders, but not all files. */
static bool fetch(const Repository *repository, const char *const *options,
                  const char *const *refspecs, GError **error)
{
    bool is_partial = study(repository)->objects;
    g_autofree char *source = g_strconcat(PROMISOR ".url=", repository->address, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Git may not fetch missing objects on the way: from a shallow clone, that never ends. */
    g_strv_builder_add_many(words, "-c", PROMISOR ".uploadpack=false", "-c", source, "fetch",
                            "--quiet", "--update-shallow", "--no-write-fetch-head", NULL);
    g_strv_builder_addv(words, (const char **)options);
    if (is_partial)
        g_strv_builder_add_many(words, NO_FILES, SERVE_PARTS, NULL);
    g_strv_builder_add_many(words, "--", is_partial ? "source" : repository->address, NULL);
    g_strv_builder_addv(words, (const char **)refspecs);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    /* With the clone's objects in sight, git would see no need to copy them. */
    Repository unaided = *repository;
    unaided.clone = &(Clone){0};
    return repository_discard(
        repository_run(&unaided, repository->mirror, (const char *const *)argv, NULL, error));
}

/* A clone without old folders can serve only the commits that were made in it. */
static bool fetch_what_clone_cannot_serve(const Repository *repository, GError **error)
{
    const Clone *clone = study(repository);
    Repository unaided = *repository;
    unaided.clone = &(Clone){.environment = clone->environment};
    return !clone->lacks_folders ||
           repository_do(&unaided, repository->mirror, error, "fetch", "--quiet", "--prune",
                         "--no-write-fetch-head", NO_FILES, "source", "+refs/heads/*:refs/source/*",
                         NULL);
}

static bool fetch_all(const Repository *repository, GError **error)
{
    /* The repository may have been deepened since. */
    g_autofree char *shallow = g_build_filename(repository->mirror, "shallow", NULL);
    if (prepare(repository, error) && fetch_what_clone_cannot_serve(repository, error) &&
        fetch(repository,
              (const char *[]){
                  "--prune", g_file_test(shallow, G_FILE_TEST_EXISTS) ? "--unshallow" : NULL, NULL},
              (const char *[]){"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", NULL},
              error))
        return true;
    g_prefix_error(error, "cannot fetch %s: ", repository->address);
    return false;
}

bool repository_fetch(const Repository *repository, GError **error)
{
    g_autofree char *mark = g_build_filename(repository->mirror, DAMAGE_MARK, NULL);
    if (fetch_all(repository, error))
        return true;
    if (!g_file_test(mark, G_FILE_TEST_EXISTS))
        return false;
    g_clear_error(error);
    return fetch_all(repository, error);
}

char *repository_obtain(const Repository *repository, const char *name, GError **error)
{
    g_autofree char *hash =
        revision_is_hash(name) ? g_strdup(name) : repository_resolve(repository, name, error);
    if (!hash)
        return NULL;
    g_autofree char *keeper = g_strconcat("refs/passwatch/", hash, NULL);
    /* What a partial clone merely lends is not kept. */
    if (!study(repository)->objects &&
        repository_do(repository, repository->mirror, NULL, "update-ref", keeper, hash, NULL))
        return repository_resolve(repository, hash, error);
    g_autofree char *refspec = g_strdup_printf("+%s:%s", hash, keeper);
    g_autoptr(GError) problem = NULL;
    if (fetch(repository, (const char *[]){"--no-tags", NULL}, (const char *[]){refspec, NULL},
              &problem) ||
        strstr(problem->message, "not our ref"))
        return repository_resolve(repository, hash, error);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

/* The objects of the revision's files that are not at hand, one a line. */
static char *list_missing(const Repository *repository, const char *hash, GError **error)
{
    g_autofree char *listing =
        repository_git(repository, repository->mirror, error, "rev-list", "--objects", "--quiet",
                       "--missing=print", "--no-walk", hash, "--", NULL);
    GString *missing = listing ? g_string_new(listing) : NULL;
    if (missing)
        g_string_replace(missing, "?", "", 0);
    return missing ? g_string_free(missing, FALSE) : NULL;
}

bool mirror_complete(const Repository *repository, const char *hash, GError **error)
{
    static const char *const FETCH[] = {
        "-c",        "fetch.negotiationAlgorithm=noop", "fetch",  "--quiet", "source",
        "--no-tags", "--no-write-fetch-head",           NO_FILES, "--stdin", NULL};
    g_autofree char *promises =
        repository_git(repository, repository->mirror, NULL, "config", PROMISOR ".promisor", NULL);
    study(repository);
    g_autofree char *missing = promises ? list_missing(repository, hash, error) : g_strdup("");
    if (missing && (!*missing || repository_discard(repository_run(repository, repository->mirror,
                                                                   FETCH, missing, error))))
        return true;
    g_prefix_error(error, "cannot fetch what the partial clone lacks: ");
    return false;
}

bool mirror_is_on_branch(const Repository *repository, const char *hash)
{
    /* A CI job's checkout has no branch of its own. */
    g_autofree char *tracked =
        g_strconcat("refs/remotes/origin/", repository->config->branch, NULL);
    return repository_do(repository, repository->mirror, NULL, "merge-base", "--is-ancestor", hash,
                         repository->config->ref, NULL) ||
           (repository->is_local &&
            repository_do(repository, repository->address, NULL, "merge-base", "--is-ancestor",
                          hash, tracked, NULL));
}
