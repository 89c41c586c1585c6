#include "daemon/git/git_history.h"

#include "daemon/git/snapshot.h"

/* No setting of the user's may change what a diff looks like. */
#define PLAIN_DIFF                                                                                 \
    "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames",                 \
        "--diff-algorithm=myers", "--src-prefix=a/", "--dst-prefix=b/"
#define COMMIT_MARK "\n\x01"
#define DIFFS_BY_COMMIT "--format=%n%x01%H", "--patch", PLAIN_DIFF

enum {
    MOST_NAMESAKES = 4,            /* files that define a function of one name; more tell nothing */
    MOST_COMMITS_WITH_LINES = 100, /* more are no pull request */
    MOST_FILES_TO_FOLLOW = 200,
};

typedef struct {
    History history;
    const Repository *repository;
    const char *folder;
} Git;

#define ask(history, ...)                                                                          \
    repository_git(((Git *)(history))->repository, ((Git *)(history))->folder, NULL, __VA_ARGS__,  \
                   NULL)

/* Takes `text`, which may be NULL. */
static GStrv split(char *text, const char *separator)
{
    g_autofree char *own = text;
    return g_strsplit(own ? own : "", separator, -1);
}

static char *fetch(History *history, GError **error)
{
    const Repository *repository = ((Git *)history)->repository;
    return repository_fetch(repository, error) ? repository_tip(repository, error) : NULL;
}

static char *read_tip(History *history, GError **error)
{
    const Repository *repository = ((Git *)history)->repository;
    return repository_git(repository, ((Git *)history)->folder, error, "rev-parse", "--verify",
                          repository->config->ref, NULL);
}

static char *obtain(History *history, const char *name, GError **error)
{
    return repository_obtain(((Git *)history)->repository, name, error);
}

static char *snapshot(History *history, GError **error)
{
    return snapshot_take(((Git *)history)->repository, error);
}

static GStrv parents(History *history, const char *hash)
{
    g_auto(GStrv) lines = split(ask(history, "cat-file", "commit", hash), "\n");
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (char **line = lines; *line && **line; line++)
        if (g_str_has_prefix(*line, "parent "))
            g_strv_builder_add(hashes, *line + strlen("parent "));
    return g_strv_builder_end(hashes);
}

static char *merge_base(History *history, const char *one, const char *other)
{
    return ask(history, "merge-base", one, other);
}

/* It takes the head's author, dates and message, so that the same merge gets the same hash. */
static char *merge(History *history, const char *base, const char *head)
{
    const Git *git = (Git *)history;
    g_autofree char *fork = merge_base(history, base, head);
    if (!fork || g_str_equal(fork, base) || g_str_equal(fork, head))
        return fork ? g_strdup(g_str_equal(fork, base) ? head : base) : NULL;
    g_autofree char *tree = ask(history, "merge-tree", "--write-tree", base, head);
    g_autofree char *facts =
        tree ? ask(history, "log", "-1", "--no-show-signature", "--date=raw",
                   "--format=author %an <%ae> %ad%ncommitter %cn <%ce> %cd%n%n%s", head, "--")
             : NULL;
    if (!facts)
        return NULL;
    g_autofree char *text =
        g_strdup_printf("tree %s\nparent %s\nparent %s\n%s\n", tree, base, head, facts);
    const char *words[] = {"hash-object", "-t", "commit", "-w", "--stdin", NULL};
    g_autofree char *hash = repository_run(git->repository, git->folder, words, text, NULL);
    return hash ? obtain(history, hash, NULL) : NULL;
}

static GPtrArray *first_parents(History *history, const char *hash, const char *known)
{
    g_autofree char *limit = known ? g_strconcat("^", known, NULL) : g_strdup(hash);
    g_autofree char *text =
        ask(history, "rev-list", "--first-parent", "--reverse", hash, limit, "--");
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = text; rest && *rest;)
        g_ptr_array_add(hashes, g_strdup(strsep(&rest, "\n")));
    return hashes;
}

static GPtrArray *path(History *history, const char *ancestor, const char *hash)
{
    g_auto(GStrv) lines = split(
        ask(history, "rev-list", "--ancestry-path", "--parents", hash, "--not", ancestor, "--"),
        "\n");
    g_autoptr(GHashTable) descendants =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    for (char **line = lines; *line; line++) {
        GStrv words = g_strsplit(*line, " ", -1);
        g_hash_table_insert(descendants, words[0], words);
    }
    GPtrArray *chain = g_ptr_array_new_with_free_func(g_free);
    for (GStrv words = g_hash_table_lookup(descendants, hash); words;) {
        g_ptr_array_insert(chain, 0, g_strdup(words[0]));
        char **parent = words + 1;
        while (parent[1] && !g_str_equal(*parent, ancestor) &&
               !g_hash_table_contains(descendants, *parent))
            parent++;
        words = g_hash_table_lookup(descendants, *parent);
    }
    return chain;
}

/* A rewriting mostly keeps either the files or the author's date and subject. */
static char *counterpart(History *history, const char *hash, const char *tip)
{
    static const char *const FORMATS[] = {"--format=%H %T %at %s", "--format=%H %T",
                                          "--format=%H %at %s"};
    for (guint i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        g_autofree char *own = ask(history, "log", "-1", FORMATS[i], hash, "--");
        g_auto(GStrv) lines = split(
            own ? ask(history, "log", "--first-parent", "--reverse", FORMATS[i], tip, "--") : NULL,
            "\n");
        for (char **line = lines; *line; line++)
            if (g_strcmp0(strchr(*line, ' '), strchr(own, ' ')) == 0)
                return g_strndup(*line, strcspn(*line, " "));
    }
    return NULL;
}

static GPtrArray *between(History *history, const char *good, const char *bad)
{
    return repository_between(((Git *)history)->repository, ((Git *)history)->folder, good, bad);
}

/* The lines of each commit are kept beside those of the whole, since a rebase keeps the first and
 * a squash the second. */
static Patch *patch(History *history, const char *good, const char *bad)
{
    g_autoptr(Patch) made = patch_new();
    g_autofree char *authorship = ask(history, "log", "-1", "--format=%ae %at %s", bad, "--");
    made->authorship = patch_mark(authorship ? authorship : bad);
    patch_add_commit(made, bad);
    if (!good)
        return g_steal_pointer(&made);
    g_auto(GStrv) commits = split(ask(history, "rev-list", bad, "--not", good, "--"), "\n");
    for (char **commit = commits; *commit; commit++)
        if (!g_str_equal(*commit, bad))
            patch_add_commit(made, *commit);
    g_autofree char *whole = ask(history, "diff", PLAIN_DIFF, good, bad, "--");
    if (!whole)
        return NULL;
    patch_add_diff(made, whole);
    if (made->commits->len == 1 || made->commits->len > MOST_COMMITS_WITH_LINES)
        return g_steal_pointer(&made);
    g_auto(GStrv) diffs = split(
        ask(history, "log", "--no-merges", DIFFS_BY_COMMIT, bad, "--not", good, "--"), COMMIT_MARK);
    for (char **diff = diffs; *diff; diff++)
        patch_add_diff(made, *diff);
    return g_steal_pointer(&made);
}

static GStrv touching(History *history, const char *from, const char *to, const char *pass,
                      GStrv sources)
{
    const Repository *repository = ((Git *)history)->repository;
    g_auto(GStrv) paths =
        sources ? g_strdupv(sources) : repository_find_source(repository, to, pass);
    const char *words[] = {"rev-list", "--first-parent", to, "--not", from, NULL};
    return split(*paths ? repository_git_on_paths(repository, words, paths) : NULL, "\n");
}

/* As `git log -L` takes them. Without debug information, the function is sought by its name, in
 * the files that have that on a line which is not indented. */
static GStrv ranges_of(History *history, const char *hash, const FunctionSpan *function)
{
    if (function->file)
        return split(g_strdup_printf("-L%d,%d:%s", function->first, function->last, function->file),
                     "\n");
    g_autofree char *whole = g_strndup(function->name, strcspn(function->name, "(<"));
    const char *name = strrchr(whole, ':') ? strrchr(whole, ':') + 1 : whole;
    g_autofree char *line = g_strdup_printf("^\\(\\w.*\\W\\)\\?%s *(", name);
    GStrv ranges = split(ask(history, "-c", "core.quotePath=false", "grep", "--no-color", "-lIG",
                             "-e", line, hash, "--"),
                         "\n");
    for (char **range = ranges; *range; range++) {
        g_autofree char *object = *range;
        *range = g_strdup_printf("-L:\\b%s *(%s", name, object + strlen(hash));
    }
    return ranges;
}

static GStrv rewriting(History *history, const char *from, const char *to,
                       const FunctionSpan *function)
{
    g_auto(GStrv) ranges = ranges_of(history, to, function);
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (guint i = 0; ranges[i] && g_strv_length(ranges) <= MOST_NAMESAKES; i++) {
        g_auto(GStrv) own = split(ask(history, "log", "--first-parent", "--no-patch", "--format=%H",
                                      ranges[i], to, "--not", from),
                                  "\n");
        g_strv_builder_addv(hashes, (const char **)own);
    }
    return g_strv_builder_end(hashes);
}

/* As paths for git. Takes `names`, which has one to a line. */
static GStrv literal_paths(char *names)
{
    GStrv files = split(names, "\n");
    for (char **file = files; *file; file++) {
        g_autofree char *name = *file;
        *file = g_strconcat(":(literal)", name, NULL);
    }
    return files;
}

static GStrv undoing(History *history, const char *from, const char *to, const char *good,
                     const char *bad)
{
    char *names = ask(history, "-c", "core.quotePath=false", "diff", "--name-only", "--no-renames",
                      good, bad, "--");
    if (!names)
        return NULL;
    g_auto(GStrv) files = literal_paths(names);
    if (!*files || g_strv_length(files) > MOST_FILES_TO_FOLLOW)
        return g_new0(char *, 1);
    const char *words[] = {"log",
                           "--full-history",
                           "--topo-order",
                           "--diff-merges=first-parent",
                           DIFFS_BY_COMMIT,
                           to,
                           "--not",
                           from,
                           NULL};
    char *log = repository_git_on_paths(((Git *)history)->repository, words, files);
    if (!log)
        return NULL;
    g_auto(GStrv) diffs = split(log, COMMIT_MARK);
    g_autoptr(Patch) earlier = *diffs ? patch(history, good, bad) : NULL;
    if (*diffs && !earlier)
        return NULL;
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (char **diff = diffs; *diff; diff++) {
        g_autoptr(Patch) later = patch_new();
        patch_add_diff(later, *diff);
        g_autofree char *hash = g_strndup(*diff, strcspn(*diff, "\n"));
        if (patch_touches(later, earlier))
            g_strv_builder_add(hashes, hash);
    }
    return g_strv_builder_end(hashes);
}

History *git_history_new(const Repository *repository)
{
    Git git = {{fetch, obtain, snapshot, parents, merge_base, first_parents, path, counterpart,
                between, patch, touching, rewriting, undoing, merge, (void (*)(History *))g_free},
               repository,
               repository->mirror};
    return g_memdup2(&git, sizeof git);
}

History *git_history_for_reading(const Repository *repository)
{
    Git *git = (Git *)git_history_new(repository);
    git->history.fetch = read_tip;
    git->folder = repository->is_local ? repository->address : repository->mirror;
    return &git->history;
}
