/* Git runs in the user's tree, so that their filters and ignore rules hold, but with an index and
 * objects of ours, so that it writes nothing there. */
#include "daemon/git/snapshot.h"

#include "probes/process/process.h"
#include "schema/base/files.h"

/* What compilers and build tools write: ELF, archives, bitcode, precompiled headers, Java's and
 * OCaml's objects, Rust's metadata and Ninja's log. */
static const char *const PRODUCT_MARKS[] = {
    "\177ELF", "!<arch>",          "!<thin>",  "BC\xC0\xDE", "gpch",
    "CPCH",    "\xCA\xFE\xBA\xBE", "Caml1999", "rust",       "# ninjadeps"};
#define PRODUCT_NAMES "\\.(o|a|pyc|hi|mod|jar)$"

enum {
    SNIFFED_BYTES = 8000 /* as git does, to tell text from binary */
};

#define git_in(tree, ...) repository_git(tree, (tree)->address, error, __VA_ARGS__, NULL)

static GStrv environment_for(const Repository *repository, const char *index)
{
    g_autofree char *objects = g_build_filename(repository->mirror, "objects", NULL);
    const char *const settings[][2] = {
        {"GIT_INDEX_FILE", index},   {"GIT_OBJECT_DIRECTORY", objects},
        {"GIT_OPTIONAL_LOCKS", "0"}, {"GIT_AUTHOR_NAME", "passwatch"},
        {"GIT_AUTHOR_EMAIL", ""},    {"GIT_COMMITTER_NAME", "passwatch"},
        {"GIT_COMMITTER_EMAIL", ""}};
    GStrv environment = g_strdupv(repository->environment);
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = g_environ_setenv(environment, settings[i][0], settings[i][1], TRUE);
    return environment;
}

/* With its time, by which git knows that a file may have changed in the same second. */
static bool copy_index(const Repository *repository, const char *index, GError **error)
{
    g_autofree char *own = repository_git(repository, repository->address, error, "rev-parse",
                                          "--path-format=absolute", "--git-path", "index", NULL);
    g_autofree char *lock = g_strconcat(index, ".lock", NULL);
    files_remove_tree(lock);
    Process copy = {.argv =
                        (const char *[]){"cp", "--preserve=timestamps", "--", own, index, NULL}};
    return own && repository_discard(process_output(&copy, error));
}

/* A product of the user's own build could be stale, and would pass for new in the checkout. */
static bool is_source(const char *path)
{
    char start[SNIFFED_BYTES] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    if (!memchr(start, '\0', size))
        return true;
    for (guint i = 0; i < G_N_ELEMENTS(PRODUCT_MARKS); i++)
        if (g_str_has_prefix(start, PRODUCT_MARKS[i]))
            return false;
    return !g_regex_match_simple(PRODUCT_NAMES, path, G_REGEX_RAW, 0);
}

static bool is_tracked(const Repository *tree, const char *path)
{
    GError **error = NULL;
    g_autofree char *files = git_in(tree, "ls-files", "--", path);
    return files && *files;
}

/* What the user's own builds have left must not get into a clean one. An artifact with tracked
 * files is source, such as a compiler's Python package. */
static void exclude_products(const Repository *tree, GStrvBuilder *words)
{
    const Config *config = tree->config;
    for (char **artifact = config->build.artifacts; artifact && *artifact; artifact++) {
        g_autofree char *top = g_strndup(*artifact, strcspn(*artifact, "/"));
        const char *folder = is_tracked(tree, top) ? *artifact : top;
        g_autofree char *rule = g_strconcat(":(exclude,literal)", folder, NULL);
        if (!is_tracked(tree, folder))
            g_strv_builder_add(words, rule);
    }
    const char *state = files_within(config->state, tree->address);
    if (state) {
        g_autofree char *rule = g_strconcat(":(exclude,literal)", state, NULL);
        g_strv_builder_add(words, rule);
    }
}

/* Of a name that git may have quoted. */
static char *path_of(const Repository *tree, const char *line)
{
    g_autofree char *bare = *line == '"' ? g_strndup(line + 1, strlen(line) - 2) : NULL;
    g_autofree char *name = bare ? g_strcompress(bare) : g_strdup(line);
    return g_build_filename(tree->address, name, NULL);
}

/* One to a line, quoted as git does. */
static char *list_new_files(const Repository *tree, const char *head, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "ls-files", "--others", "--exclude-standard", "--", ".", NULL);
    exclude_products(tree, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *staged =
        git_in(tree, "diff-index", "--cached", "--name-only", "--diff-filter=A", head);
    g_autofree char *others =
        staged ? repository_run(tree, tree->address, (const char *const *)words, NULL, error)
               : NULL;
    if (!others)
        return NULL;
    GString *list = g_string_append(g_string_new(staged), *staged ? "\n" : "");
    for (char *rest = others; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        g_autofree char *path = path_of(tree, line);
        if (is_source(path))
            g_string_append_printf(list, "%s\n", line);
    }
    return g_string_free(list, FALSE);
}

/* Git would not look at a file that is marked as unchanged. What a sparse checkout left out is. */
static bool unmark_files(const Repository *tree, const char *option, const char *marks,
                         GError **error)
{
    g_autofree char *listing = git_in(tree, "ls-files", "-v");
    g_autoptr(GString) marked = g_string_new(NULL);
    for (char *rest = listing; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        g_autofree char *path = strchr(marks, *line) ? path_of(tree, line + 2) : NULL;
        if (path && (*line == 'h' || g_file_test(path, G_FILE_TEST_EXISTS)))
            g_string_append_printf(marked, "%s\n", line + 2);
    }
    const char *words[] = {"update-index", option, "--stdin", NULL};
    return listing &&
           (marked->len == 0 ||
            repository_discard(repository_run(tree, tree->address, words, marked->str, error)));
}

/* The mirror lacks what is only staged, so the index goes back to HEAD before files are added. */
static char *write_tree(const Repository *tree, const char *head, GError **error)
{
    const char *add[] = {"update-index", "--add", "--remove", "--stdin", NULL};
    g_autofree char *new_files = list_new_files(tree, head, error);
    if (!new_files || !repository_discard(git_in(tree, "read-tree", "--reset", head)) ||
        !unmark_files(tree, "--no-assume-unchanged", "hs", error) ||
        !unmark_files(tree, "--no-skip-worktree", "S", error) ||
        !repository_discard(git_in(tree, "-c", "core.ignoreStat=false", "add", "--update")) ||
        !repository_discard(repository_run(tree, tree->address, add, new_files, error)))
        return NULL;
    g_autofree char *left =
        git_in(tree, "diff-files", "--name-only", "--ignore-submodules=untracked");
    g_autofree char *first = left ? g_strndup(left, strcspn(left, "\n")) : NULL;
    g_autofree char *inner = left ? g_build_filename(tree->address, first, ".git", NULL) : NULL;
    if (!left || (*first && g_file_test(inner, G_FILE_TEST_EXISTS) &&
                  !fail(error, ERROR_INPUT,
                        "the submodule %s has uncommitted changes; commit them there", first)))
        return NULL;
    return git_in(tree, "write-tree", "--missing-ok");
}

static char *commit_tree(Repository *tree, const char *head, const char *files, GError **error)
{
    g_autofree char *facts = git_in(tree, "show", "--no-patch", "--format=%T@%ct +0000", head);
    if (!facts || g_str_has_prefix(facts, files))
        return facts ? g_strdup(head) : NULL;
    const char *date = strchr(facts, '@');
    tree->environment = g_environ_setenv(tree->environment, "GIT_AUTHOR_DATE", date, TRUE);
    tree->environment = g_environ_setenv(tree->environment, "GIT_COMMITTER_DATE", date, TRUE);
    return git_in(tree, "commit-tree", "--no-gpg-sign", "-p", head, "-m", "The working tree",
                  files);
}

char *snapshot_take(const Repository *repository, GError **error)
{
    g_autofree char *git = g_build_filename(repository->address, ".git", NULL);
    if (!repository->is_local || !g_file_test(git, G_FILE_TEST_EXISTS)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT,
                    "%s has no working tree here; name a second revision", repository->address);
        return NULL;
    }
    g_autofree char *head = repository_obtain(repository, "HEAD", error);
    g_autofree char *index = g_build_filename(repository->config->state, "snapshot.index", NULL);
    if (!head || !copy_index(repository, index, error))
        return NULL;
    Repository tree = *repository;
    tree.clone = &(Clone){0};
    tree.environment = environment_for(repository, index);
    g_autofree char *files = write_tree(&tree, head, error);
    g_autofree char *hash = files ? commit_tree(&tree, head, files, error) : NULL;
    g_strfreev(tree.environment);
    return hash ? repository_obtain(repository, hash, error) : NULL;
}
