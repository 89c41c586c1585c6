#include "daemon/git/checkout.h"

#include "daemon/git/mirror.h"
#include "daemon/git/settings.h"
#include "daemon/git/sweep.h"
#include "schema/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Settings that decide which bytes a file gets. */
#define FILTERING_KEYS "^(filter\\.|core\\.(autocrlf|eol|symlinks)$)"

enum {
    DEEPEST_SUBMODULE = 16
};

/* The repository or one of its submodules. */
typedef struct {
    const Repository *repository;
    Reuse reuse;
    const char *hash;
    const char *folder;
    const char *mirror;
    const char *origin;
    const char *local; /* the same folder of a local repository, or NULL */
    int depth;
} Module;

#define git_in(module, ...)                                                                        \
    repository_git((module)->repository, (module)->folder, __VA_ARGS__, NULL)
#define do_in(module, ...) repository_discard(git_in(module, __VA_ARGS__))

static bool check_out(const Module *module, GError **error);

static char *path_for(const char *folder, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return g_strdup_printf("%s/%.16s", folder, digest);
}

/* With its time, by which git tells the entries of an index that it cannot rely on. */
static bool copy_if_there(const char *from, const char *to, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size;
    struct stat status;
    if (stat(from, &status) != 0 || !g_file_get_contents(from, &bytes, &size, NULL))
        return true;
    return files_write(to, bytes, size, error) &&
           (utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0) == 0 ||
            files_fail(error, "date", to));
}

/* With the tags, for `git describe`, and the branches where a clone would have them. */
static bool copy_refs(const Module *module, GError **error)
{
    g_autofree char *listing =
        repository_git(module->repository, module->mirror, error, "for-each-ref",
                       "--format=create %(refname) %(objectname)", "refs/heads", "refs/tags", NULL);
    if (!listing || !*listing)
        return listing;
    g_autoptr(GString) orders = g_string_append_c(g_string_new(listing), '\n');
    g_string_replace(orders, "create refs/heads/", "create refs/remotes/origin/", 0);
    return repository_discard(repository_run(module->repository, module->folder,
                                             (const char *[]){"update-ref", "--stdin", NULL},
                                             orders->str, error));
}

static bool make_git_folder(const Module *module, GError **error)
{
    g_autofree char *git = g_build_filename(module->folder, ".git", NULL);
    g_autofree char *alternates = g_build_filename(git, "objects/info/alternates", NULL);
    const char *lent = module->depth == 0 ? module->repository->clone->objects : NULL;
    g_autofree char *lenders =
        g_strdup_printf("%s/objects\n%s\n", module->mirror, lent ? lent : "");
    g_autofree char *shallow = g_build_filename(module->mirror, "shallow", NULL);
    g_autofree char *own_shallow = g_build_filename(git, "shallow", NULL);
    return files_remove_surely(git, error) && files_make_folder(module->folder, error) &&
           do_in(module, error, "init", "--quiet", mirror_format_option(module->hash)) &&
           files_write(alternates, lenders, strlen(lenders), error) &&
           copy_if_there(shallow, own_shallow, error) && copy_refs(module, error) &&
           do_in(module, error, "remote", "add", "--", "origin", module->origin);
}

/* Git LFS takes files from beside any objects that it is lent. A clone has those that were never
 * pushed, and needs no network. */
static bool check_out_files(const Module *module, GError **error)
{
    Repository lent = *module->repository;
    Clone clone = *lent.clone;
    lent.clone = &clone;
    g_autofree char *objects =
        module->local ? repository_git(&lent, module->local, NULL, "rev-parse",
                                       "--path-format=absolute", "--git-path", "objects", NULL)
                      : NULL;
    g_auto(GStrv) environment = g_strdupv(clone.environment);
    if (objects)
        git_lend_objects(&environment, objects);
    clone.environment = environment;
    return repository_do(&lent, module->folder, error, "checkout", "--quiet", "--force", "--detach",
                         "--no-recurse-submodules", module->hash, NULL);
}

/* Git leaves a file alone when only the rules for its bytes have changed, so an index holds for one
 * state of those. */
static char *name_clean_index(const Module *module, const char *listing)
{
    g_autofree char *settings = git_in(module, NULL, "config", "--get-regexp", FILTERING_KEYS);
    g_autoptr(GString) rules = g_string_new(settings);
    for (const char *at = listing; (at = strstr(at, ".gitattributes")); at++) {
        const char *line = at;
        while (line > listing && line[-1] != '\n')
            line--;
        g_string_append_len(rules, line, at - line);
    }
    return path_for(module->reuse.indexes, rules->str);
}

static bool write_as_new(const Module *module, GError **error)
{
    const Reuse *reuse = &module->reuse;
    g_autofree char *listing =
        git_in(module, error, "-c", "core.quotePath=false", "ls-tree", "-r", "-t", module->hash);
    if (!listing)
        return false;
    g_autofree char *index = g_build_filename(module->folder, ".git/index", NULL);
    g_autofree char *kept = name_clean_index(module, listing);
    if (rename(kept, index) != 0)
        *listing = '\0';
    return files_remove_surely(reuse->indexes, error) &&
           sweep_checkout(module->folder, listing, error) && check_out_files(module, error) &&
           (!reuse->keeps_indexes ||
            (files_make_folder(reuse->indexes, error) && copy_if_there(index, kept, error)));
}

static bool write_files(const Module *module, GError **error)
{
    const Reuse *reuse = &module->reuse;
    if (reuse->is_as_new)
        return write_as_new(module, error);
    g_autofree char *index = g_build_filename(module->folder, ".git/index", NULL);
    g_autofree char *kept = reuse->indexes ? path_for(reuse->indexes, module->folder) : NULL;
    if (kept && copy_if_there(kept, index, NULL))
        do_in(module, NULL, "update-index", "-q", "--ignore-submodules", "--refresh");
    return check_out_files(module, error) &&
           (!reuse->cleans || do_in(module, error, "clean", "-qxdff")) &&
           (!kept || !reuse->keeps_indexes ||
            (files_make_folder(reuse->indexes, error) && copy_if_there(index, kept, error)));
}

/* From the user's own checkout of it, if there is one: that needs no network, and has what was
 * never pushed. The address comes from a commit, so git has to treat it as a stranger's. */
static bool fetch_submodule(const Module *module, GError **error)
{
    const Repository *repository = module->repository;
    const char *mirror = module->mirror;
    g_autofree char *keeper = g_strconcat("refs/passwatch/", module->hash, NULL);
    g_autofree char *refspec = g_strconcat(module->hash, ":", keeper, NULL);
    if (!mirror_make(repository, mirror, module->hash, error))
        return false;
    if (repository_do(repository, mirror, NULL, "rev-parse", "--verify", keeper, NULL))
        return true;
    const char *sources[] = {module->local, module->origin};
    for (guint i = !module->local; i < G_N_ELEMENTS(sources); i++)
        if (repository_do(repository, mirror, NULL, "fetch", "--quiet", "--update-shallow", "--",
                          sources[i], refspec, NULL))
            return true;
    /* Some servers give out no commit by its hash. */
    return repository_do(repository, mirror, error, "fetch", "--quiet", "--", module->origin,
                         "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", NULL) &&
           repository_do(repository, mirror, error, "update-ref", keeper, module->hash, NULL);
}

static char *setting_of(const Module *parent, const char *name, const char *setting)
{
    g_autofree char *key = g_strjoin(".", "submodule", name, setting, NULL);
    return git_in(parent, NULL, "config", "--file=.gitmodules", "--get", key);
}

static bool check_out_submodule(const Module *parent, const char *name, const char *address,
                                GError **error)
{
    g_autofree char *update = setting_of(parent, name, "update");
    g_autofree char *path = setting_of(parent, name, "path");
    if (!path || g_strcmp0(update, "none") == 0)
        return true;
    g_autofree char *entry = g_strconcat(":0:", path, NULL);
    g_autofree char *hash = git_in(parent, error, "rev-parse", "--verify", entry);
    g_autofree char *folder = g_build_filename(parent->folder, path, NULL);
    g_autofree char *local = parent->local ? g_build_filename(parent->local, path, NULL) : NULL;
    g_autofree char *mirrors =
        g_build_filename(parent->repository->config->state, "submodules", NULL);
    g_autofree char *mirror = path_for(mirrors, address);
    g_autofree char *real = realpath(folder, NULL);
    Reuse reuse = parent->reuse.is_as_new ? (Reuse){0} : parent->reuse;
    Module module = {parent->repository, reuse, hash, folder, mirror, address, local,
                     parent->depth + 1};
    if (hash && (module.depth > DEEPEST_SUBMODULE || g_strcmp0(real, folder) != 0))
        return fail(error, ERROR_INPUT, "the submodule %s is nested too deeply, or behind a link",
                    path);
    if (hash && fetch_submodule(&module, error))
        return check_out(&module, error);
    g_prefix_error(error, "cannot fetch the submodule %s: ", path);
    return false;
}

/* `init` works out the addresses, relative ones too. */
static bool check_out_submodules(const Module *module, GError **error)
{
    g_autofree char *list = g_build_filename(module->folder, ".gitmodules", NULL);
    if (!g_file_test(list, G_FILE_TEST_EXISTS))
        return true;
    if (!do_in(module, error, "submodule", "--quiet", "init"))
        return false;
    g_autofree char *lines =
        git_in(module, NULL, "config", "--local", "--get-regexp", "^submodule\\..*\\.url$");
    for (char *rest = lines; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *address = strstr(line, ".url ");
        const char *start = line + strlen("submodule.");
        g_autofree char *name = address ? g_strndup(start, address - start) : NULL;
        if (name && !check_out_submodule(module, name, address + strlen(".url "), error))
            return false;
    }
    return true;
}

static bool check_out(const Module *module, GError **error)
{
    return make_git_folder(module, error) && write_files(module, error) &&
           check_out_submodules(module, error);
}

bool checkout_make(const Repository *repository, const char *hash, const char *folder, Reuse reuse,
                   GError **error)
{
    if (!mirror_complete(repository, hash, error) || !files_make_folder(folder, error))
        return false;
    g_autofree char *real = realpath(folder, NULL);
    /* Git then refuses the protocols that a commit should not choose, as in its own submodules. */
    Repository wary = *repository;
    Clone clone = *repository->clone;
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(clone.environment ? clone.environment : repository->environment),
                         "GIT_PROTOCOL_FROM_USER", "0", TRUE);
    /* What a build has changed must show, however the user has tuned git. */
    git_configure(&environment, "core.trustctime", "true");
    git_configure(&environment, "core.checkStat", "default");
    git_configure(&environment, "core.ignoreStat", "false");
    clone.environment = environment;
    wary.clone = &clone;
    Module top = {&wary,
                  reuse,
                  hash,
                  real,
                  repository->mirror,
                  mirror_origin(repository),
                  repository->is_local ? repository->address : NULL,
                  0};
    return check_out(&top, error);
}
