#include "daemon/git/repository.h"

#include "daemon/git/settings.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

#include <unistd.h>

#define DAMAGE "(?m)^(error|fatal): (.* is (corrupt|empty)$|inflate:|packfile .* (cannot|does not))"

enum {
    GIT_TIMEOUT = 2 * 3600, /* a first fetch of LLVM over a slow line */
    LONGEST_NAME = 1024,
    MOST_SOURCE_FILES = 20, /* a name that more files hold is just a common word */
};

/* Set by git for its hooks, where they would point our commands at the user's repository. */
static const char *const FOREIGN_VARIABLES[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                                "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"};

static GStrv without_foreign(GStrv environment)
{
    for (guint i = 0; i < G_N_ELEMENTS(FOREIGN_VARIABLES); i++)
        environment = g_environ_unsetenv(environment, FOREIGN_VARIABLES[i]);
    return environment;
}

GStrv repository_outside_environment(const Config *config)
{
    return without_foreign(vault_clean_environment(&config->vault));
}

/* With the secrets, which the user's credential helper may need. Git runs none of a revision's
 * code. */
static void prepare_environment(Repository *repository, const char *url)
{
    GStrv environment = without_foreign(g_get_environ());
    environment = g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", TRUE);
    repository->environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    repository->settings =
        git_hide_users_tokens(&repository->environment, repository->config->directory);
    g_autofree char *large_files = g_build_filename(repository->config->state, "lfs", NULL);
    git_use_large_files(&repository->environment, large_files);
    git_configure(&repository->environment, "safe.bareRepository", "all");
    git_configure(&repository->environment, "gc.autoDetach", "false");
    git_configure(&repository->environment, "fetch.writeCommitGraph", "true");
    git_configure(&repository->environment, "core.hooksPath", "/dev/null");
    git_configure(&repository->environment, "core.fsmonitor", "false");
    git_configure(&repository->environment, "core.splitIndex", "false");
    git_configure(&repository->environment, "log.showSignature", "false");
    git_configure(&repository->environment, "http.lowSpeedLimit", "1");
    git_configure(&repository->environment, "http.lowSpeedTime", "120");
    if (repository->is_local || g_str_has_prefix(url, "file:"))
        git_configure(&repository->environment, "protocol.file.allow", "always");
    git_add_credentials(&repository->environment, url);
}

Repository *repository_new(const Config *config, GError **error)
{
    g_autofree char *url = secret_read(&config->repository);
    if (!secret_require(&config->repository, error) ||
        (!url && !fail(error, ERROR_INPUT, "%s has no `repository`", config->path)))
        return NULL;
    Repository *repository = g_new0(Repository, 1);
    repository->config = config;
    repository->is_local = git_address_is_path(url);
    repository->address = git_address(url, config->directory);
    repository->clone = g_new0(Clone, 1);
    repository->mirror = g_build_filename(config->state, "repository.git", NULL);
    prepare_environment(repository, url);
    return repository;
}

void repository_free(Repository *repository)
{
    g_free(repository->address);
    g_free(repository->mirror);
    g_strfreev(repository->environment);
    if (repository->settings >= 0)
        close(repository->settings);
    g_free(repository->clone->origin);
    g_free(repository->clone->objects);
    g_strfreev(repository->clone->environment);
    g_free(repository->clone);
    g_free(repository);
}

static GStrv environment_for(const Repository *repository, const char *directory)
{
    const Clone *clone = repository->clone;
    /* Git would fetch what a partial clone lacks, and so write to it. */
    if (g_str_equal(directory, repository->address))
        return g_environ_setenv(g_strdupv(repository->environment), "GIT_NO_LAZY_FETCH", "1", TRUE);
    GStrv environment =
        g_strdupv(clone->environment ? clone->environment : repository->environment);
    if (clone->objects && g_str_equal(directory, repository->mirror))
        git_lend_objects(&environment, clone->objects);
    /* The config may lie in some checkout, whose settings and tokens are not for this address. */
    if (!repository->is_local && g_str_equal(directory, repository->config->directory))
        environment = g_environ_setenv(environment, "GIT_DIR", "/dev/null", TRUE);
    /* A damaged folder of ours must not send git on to a repository that holds the state folder. */
    return g_environ_setenv(environment, "GIT_CEILING_DIRECTORIES", repository->config->state,
                            TRUE);
}

static void note_damage(const Repository *repository, const char *message)
{
    g_autofree char *mark = g_build_filename(repository->mirror, DAMAGE_MARK, NULL);
    if (g_regex_match_simple(DAMAGE, message, G_REGEX_RAW, 0))
        files_write(mark, "", 0, NULL);
}

char *repository_run(const Repository *repository, const char *directory, const char *const *words,
                     const char *input, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_add_many(all, "git", "-C", directory, NULL);
    g_strv_builder_addv(all, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(all);
    g_auto(GStrv) environment = environment_for(repository, directory);
    Process git = {.argv = (const char *const *)argv,
                   .environment = (const char *const *)environment,
                   .input = input,
                   .timeout = GIT_TIMEOUT};
    g_autoptr(GError) problem = NULL;
    char *output = process_output(&git, &problem);
    if (problem && !g_str_equal(directory, repository->address))
        note_damage(repository, problem->message);
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return output ? g_strchomp(output) : NULL;
}

static char *run_git(const Repository *repository, const char *directory, GPtrArray *words,
                     GError **error)
{
    g_ptr_array_add(words, NULL);
    return repository_run(repository, directory, (const char *const *)words->pdata, NULL, error);
}

char *repository_git(const Repository *repository, const char *directory, GError **error, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    va_list words;
    va_start(words, error);
    for (char *word; (word = va_arg(words, char *));)
        g_ptr_array_add(argv, word);
    va_end(words);
    return run_git(repository, directory, argv, error);
}

bool repository_discard(char *output)
{
    bool succeeded = output;
    g_free(output);
    return succeeded;
}

const char *repository_nearest(const Repository *repository)
{
    return repository->is_local ? repository->address : repository->mirror;
}

static char *resolve_in(const Repository *repository, const char *directory, const char *name)
{
    /* In two steps, since a name such as :/fix would swallow the suffix. */
    g_autofree char *object = repository_git(repository, directory, NULL, "rev-parse", "--verify",
                                             "--quiet", "--end-of-options", name, NULL);
    if (!object || !revision_is_hash(object))
        return NULL;
    g_autofree char *commit = g_strconcat(object, "^{commit}", NULL);
    return repository_git(repository, directory, NULL, "rev-parse", "--verify", "--quiet", commit,
                          NULL);
}

bool repository_name_is_plausible(const char *name, GError **error)
{
    return !name || (*name && *name != '-' && strlen(name) <= LONGEST_NAME) ||
           fail(error, ERROR_INPUT, "\"%.100s\" cannot be the name of a revision", name);
}

/* What a CI job's checkout most often lacks. */
static char *advise_on(const Repository *repository, const char *name)
{
    if (!repository->is_local)
        return g_strdup("");
    g_autofree char *remote = g_strconcat("origin/", name, NULL);
    g_autofree char *hash = resolve_in(repository, repository->address, remote);
    if (hash)
        return g_strdup_printf("; did you mean %s?", remote);
    g_autofree char *shallow = repository_git(repository, repository->address, NULL, "rev-parse",
                                              "--is-shallow-repository", NULL);
    return g_strdup(g_strcmp0(shallow, "true") == 0 ? ", which is a shallow clone; fetch more of it"
                                                    : "");
}

char *repository_resolve(const Repository *repository, const char *name, GError **error)
{
    if (!repository_name_is_plausible(name, error))
        return NULL;
    char *hash = repository->is_local ? resolve_in(repository, repository->address, name) : NULL;
    /* The mirror's HEAD is the watched branch, which the repository's own need not be. */
    if (!hash && !(repository->is_local && g_str_has_prefix(name, "HEAD")))
        hash = resolve_in(repository, repository->mirror, name);
    g_autofree char *advice = !hash && error ? advise_on(repository, name) : NULL;
    if (advice)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "\"%.100s\" is no revision of %s%s", name,
                    repository->address, advice);
    return hash;
}

/* The name that a revision such as main~2 or v1^{commit} starts from. */
static char *start_of(const char *name)
{
    return g_strndup(name, strcspn(name, "~^@:"));
}

bool repository_may_have(const Repository *repository, const char *name, GError **error)
{
    if (!name || !repository_name_is_plausible(name, error))
        return !name;
    g_autoptr(GError) problem = NULL;
    g_autofree char *hash = repository_resolve(repository, name, &problem);
    g_autofree char *start = start_of(name);
    if (hash || (!repository->is_local && !start[strspn(start, "0123456789abcdef")]))
        return true;
    /* An address that does not answer is left to the job, which says why. */
    g_autofree char *refs = repository_git(repository, repository->config->directory, NULL,
                                           "ls-remote", "--", repository->address, start, NULL);
    if (!refs || (*refs && !repository->is_local))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

#define SYMREF "ref: refs/heads/"

static char *no_branch(const Repository *repository, GError **error)
{
    g_autofree char *head =
        repository_git(repository, repository->config->directory, NULL, "ls-remote", "--symref",
                       "--", repository->address, "HEAD", NULL);
    const char *name = head && g_str_has_prefix(head, SYMREF) ? head + strlen(SYMREF) : NULL;
    g_autofree char *offer =
        name ? g_strdup_printf(", perhaps to \"%.*s\"", (int)strcspn(name, "\t"), name)
             : g_strdup("");
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                "%s has no branch \"%s\"; set `branch` in %s%s", repository->address,
                repository->config->branch, repository->config->path, offer);
    return NULL;
}

char *repository_peek(const Repository *repository, GError **error)
{
    g_autofree char *line =
        repository_git(repository, repository->config->directory, error, "ls-remote", "--",
                       repository->address, repository->config->ref, NULL);
    if (!line)
        return NULL;
    return *line ? g_strndup(line, strcspn(line, "\t")) : no_branch(repository, error);
}

char *repository_tip(const Repository *repository, GError **error)
{
    char *hash = resolve_in(repository, repository->mirror, repository->config->ref);
    return hash ? hash : no_branch(repository, error);
}

#define REVISION_FORMAT "--format=%H%n%ct%n%an%n%s%n."

static GPtrArray *read_revisions(const char *text)
{
    GPtrArray *revisions = g_ptr_array_new_with_free_func((GDestroyNotify)revision_free);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (guint at = 0, count = g_strv_length(lines); at + 4 < count; at += 5) {
        Revision revision = {.hash = g_strdup(lines[at]),
                             .committed = g_ascii_strtoll(lines[at + 1], NULL, 10),
                             .author = g_utf8_make_valid(lines[at + 2], -1),
                             .subject = g_utf8_make_valid(lines[at + 3], -1)};
        g_ptr_array_add(revisions, g_memdup2(&revision, sizeof revision));
    }
    return revisions;
}

GPtrArray *repository_between(const Repository *repository, const char *folder, const char *good,
                              const char *bad)
{
    g_autofree char *limit = good ? g_strconcat("^", good, NULL) : g_strdup("-1");
    g_autofree char *text =
        repository_git(repository, folder, NULL, "log", REVISION_FORMAT, limit, bad, "--", NULL);
    return read_revisions(text);
}

GPtrArray *repository_describe(const Repository *repository, const char *hashes)
{
    const char *words[] = {"log",           "--no-walk", "--ignore-missing",
                           REVISION_FORMAT, "--stdin",   NULL};
    g_autofree char *text =
        repository_run(repository, repository_nearest(repository), words, hashes, NULL);
    return read_revisions(text);
}

GStrv repository_range(const Repository *repository, const char *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range, "..", 2);
    if (g_strv_length(ends) != 2) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "a range is written A..B");
        return NULL;
    }
    g_autofree char *first = repository_resolve(repository, ends[0], error);
    g_autofree char *last =
        first ? repository_resolve(repository, *ends[1] ? ends[1] : "HEAD", error) : NULL;
    if (!last)
        return NULL;
    g_autofree char *text = repository_git(repository, repository_nearest(repository), error,
                                           "rev-list", last, "--not", first, "--", NULL);
    return text ? g_strsplit(text, "\n", -1) : NULL;
}

/* "GVNPass" from "llvm::GVNPass<true>", and "simplifycfg" from "--simplifycfg=fast". */
static char *bare_name(const char *pass)
{
    g_autofree char *name = g_strndup(pass, strcspn(pass, "<{(="));
    const char *start = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    return g_strdup(start + strspn(start, "-"));
}

static void add_files(GPtrArray *files, char *listing)
{
    g_autofree char *text = listing;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line && g_strv_length(lines) <= MOST_SOURCE_FILES; line++)
        g_ptr_array_add(files, g_strconcat(":(literal)", strchr(*line, ':') + 1, NULL));
}

GStrv repository_find_source(const Repository *repository, const char *hash, const char *pass)
{
    GPtrArray *files = g_ptr_array_new();
    g_autofree char *name = bare_name(pass);
    if (*name) {
        g_ptr_array_add(files, g_strdup_printf(":(icase,glob)**/%s.*", name));
        add_files(files,
                  repository_git(repository, repository->mirror, NULL, "-c", "core.quotePath=false",
                                 "grep", "--no-color", "-lIFw", "-e", name, hash, "--", NULL));
    }
    g_ptr_array_add(files, NULL);
    return (GStrv)g_ptr_array_free(files, FALSE);
}

char *repository_git_on_paths(const Repository *repository, const char *const *words, GStrv paths)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (; *words; words++)
        g_ptr_array_add(argv, (gpointer)*words);
    g_ptr_array_add(argv, "--");
    for (; *paths; paths++)
        g_ptr_array_add(argv, *paths);
    return run_git(repository, repository->mirror, argv, NULL);
}
