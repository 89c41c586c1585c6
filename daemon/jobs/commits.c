#include "daemon/jobs/commits.h"

#include "daemon/explain/profiles.h"
#include "probes/process/supervise.h"
#include "reports/profiles/spans.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/patches.h"
#include "schema/store/revisions.h"

enum {
    MOST_INNER_COMMITS = 100, /* more are no pull request */
    SUSPECT_FUNCTIONS = 12,   /* of those that gained, from the innermost out */
};

typedef struct {
    Work *work;
    GHashTable *patches;
    GHashTable *lists;  /* a question -> the GStrv that answers it */
    GHashTable *opened; /* the hashes of the merges that this job has opened, or tried to */
} Answers;

/* A patch is stored, since by it a change is known again once its commits are gone. */
static const Patch *patch(gpointer data, const char *good, const char *bad)
{
    const Answers *answers = data;
    Store *store = answers->work->store;
    History *history = answers->work->history;
    store_read_patch(store, good, bad, answers->patches);
    if (patch_table_get(answers->patches, good, bad))
        return patch_table_get(answers->patches, good, bad);
    g_autoptr(Patch) made = history->patch(history, good, bad);
    g_autoptr(GPtrArray) facts = history->between(history, NULL, bad);
    if (!made || !supervise_may_go_on(NULL))
        return NULL;
    FOR_EACH (const Revision, revision, facts)
        store_describe_revision(store, revision);
    store_set_patch(store, good, bad, made);
    store_read_patch(store, good, bad, answers->patches);
    return patch_table_get(answers->patches, good, bad);
}

static GStrv undoing(gpointer data, const char *from, const char *good, const char *bad)
{
    const Answers *answers = data;
    const Work *work = answers->work;
    const char *head = work_hash(work, work->line->head);
    char *question = g_strjoin(" ", "undoing", from, head, good, bad, NULL);
    GStrv commits = g_hash_table_lookup(answers->lists, question);
    if (!g_hash_table_contains(answers->lists, question))
        g_hash_table_insert(
            answers->lists, g_strdup(question),
            (gpointer)(commits = work->history->undoing(work->history, from, head, good, bad)));
    g_free(question);
    return commits;
}

/* A mean's is that of its first case. */
static const Case *case_of(const Track *track)
{
    return (track->item ? track : (const Track *)track->counted->pdata[0])->item;
}

/* False when an end is no longer built, or cannot be profiled. */
static bool profile_ends(Work *work, const Case *item, const char *pass, const char *good,
                         const char *bad, Profile **before, Profile **after)
{
    g_autoptr(Build) old = work->executor->find_build(work->executor, good);
    g_autoptr(Build) fresh = work->executor->find_build(work->executor, bad);
    if (!old || !fresh)
        return false;
    work_say(work, "Profiling " SHORT_HASH " and " SHORT_HASH ", to choose what to build", good,
             bad);
    g_autoptr(Repository) repository = repository_new(work->config, NULL);
    ProfiledPair pair = {work->config, work->executor, repository, good, .head = bad};
    Change series = {.pass = (char *)pass, .metric = INSTRUCTIONS};
    return profile_take_pair(&pair, item, &series, before, after, NULL);
}

static GStrv find_gaining(Work *work, const Case *item, const char *pass, const char *good,
                          const char *bad)
{
    g_autoptr(Profile) before = NULL;
    g_autoptr(Profile) after = NULL;
    if (!profile_ends(work, item, pass, good, bad, &before, &after))
        return NULL;
    g_autoptr(GArray) spans = spans_that_gained(before, after);
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    g_array_set_size(spans, MIN(spans->len, SUSPECT_FUNCTIONS));
    FOR_EACH_VALUE (const FunctionSpan, span, spans) {
        g_auto(GStrv) own = work->history->rewriting(work->history, good, bad, span);
        g_strv_builder_addv(hashes, (const char **)own);
        g_strv_builder_add(hashes, "");
    }
    return g_strv_builder_end(hashes);
}

static GStrv gaining(gpointer data, const Track *track, const char *pass, const char *good,
                     const char *bad)
{
    const Answers *answers = data;
    g_autofree char *question = g_strjoin(" ", "gaining", good, bad, pass, NULL);
    if (!g_hash_table_contains(answers->lists, question))
        g_hash_table_insert(answers->lists, g_strdup(question),
                            (gpointer)find_gaining(answers->work, case_of(track), pass, good, bad));
    return g_hash_table_lookup(answers->lists, question);
}

static GStrv touching(gpointer data, const Track *track, const char *pass, const char *good,
                      const char *bad)
{
    const Answers *answers = data;
    History *history = answers->work->history;
    const Case *item = case_of(track);
    g_autofree char *question = g_strjoin(" ", "touching", good, bad, pass, NULL);
    if (!g_hash_table_contains(answers->lists, question))
        g_hash_table_insert(
            answers->lists, g_strdup(question),
            (gpointer)history->touching(history, good, bad, pass,
                                        g_hash_table_lookup(item->config->sources, pass)));
    return g_hash_table_lookup(answers->lists, question);
}

/* The commits that `bad` brings to `good`, oldest first; none unless it is a merge or a gate's. */
static GPtrArray *commits_inside(const Work *work, const char *good, const char *bad)
{
    History *history = work->history;
    g_auto(GStrv) parents = history->parents(history, bad);
    bool is_merge =
        g_strv_length(parents) > 1 && g_strv_contains((const char *const *)parents, good);
    bool is_gate = work->line->origin == ORIGIN_COMPARISON &&
                   g_str_equal(bad, work_hash(work, work->line->head));
    const char *last = is_merge ? parents[g_str_equal(parents[0], good)] : bad;
    g_autofree char *fork = is_merge || is_gate ? history->merge_base(history, good, last) : NULL;
    return fork && (is_merge || g_str_equal(fork, good)) ? history->path(history, fork, last)
                                                         : g_ptr_array_new();
}

static bool may_open(gpointer data, const char *good, const char *bad)
{
    const Answers *answers = data;
    const Line *line = answers->work->line;
    if (g_hash_table_contains(answers->opened, bad) || g_hash_table_contains(line->adds, bad))
        return false;
    g_autoptr(GPtrArray) commits = commits_inside(answers->work, good, bad);
    bool has_several = commits->len > 1 && commits->len <= MOST_INNER_COMMITS;
    if (!has_several)
        g_hash_table_add(answers->opened, g_strdup(bad));
    return has_several;
}

Commits commits_open(Work *work)
{
    Answers answers = {
        work, patch_table_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    const History *history = work->history;
    return (Commits){patch,
                     history->undoing ? undoing : NULL,
                     history->rewriting && work->executor->ask ? gaining : NULL,
                     history->touching ? touching : NULL,
                     history->merge ? may_open : NULL,
                     g_memdup2(&answers, sizeof answers)};
}

void commits_close(Commits *commits)
{
    Answers *answers = commits->data;
    g_hash_table_unref(answers->patches);
    g_hash_table_unref(answers->lists);
    g_hash_table_unref(answers->opened);
    g_free(answers);
}

static char *setting_for(const char *good, const char *bad)
{
    return g_strjoin(" ", "inside", good, bad, NULL);
}

/* The setting lists each revision with the commit that it adds. */
void commits_open_merge(const Commits *commits, const char *good, const char *bad)
{
    const Answers *answers = commits->data;
    Work *work = answers->work;
    g_autoptr(GPtrArray) inside = commits_inside(work, good, bad);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < inside->len; i++) {
        g_autofree char *hash = i + 1 == inside->len
                                    ? g_strdup(bad)
                                    : work->history->merge(work->history, good, inside->pdata[i]);
        if (hash && !g_str_equal(hash, good) && (i + 1 == inside->len || !g_str_equal(hash, bad)))
            g_string_append_printf(list, "%s%s %s", list->len ? " " : "", hash,
                                   (char *)inside->pdata[i]);
    }
    g_autofree char *name = setting_for(good, bad);
    if (supervise_may_go_on(NULL))
        store_set_setting(work->store, name, list->str);
    g_hash_table_add(answers->opened, g_strdup(bad));
}

Line *commits_line(const Commits *commits, FindingOrigin origin, const Branch *branch,
                   const GPtrArray *told)
{
    const Answers *answers = commits->data;
    g_autoptr(GHashTable) held = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Told, one, told)
        FOR_EACH (const ToldStep, step, one->steps)
            if (branch_position(branch, step->bad) == NOWHERE ||
                (step->good && branch_position(branch, step->good) == NOWHERE))
                g_hash_table_add(held, origin == ORIGIN_COMPARISON && !one->is_foreign
                                           ? (char *)branch_hash(branch, branch_tip(branch))
                                           : one->finding->bad);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const char *last = NULL;
    for (int position = 0; position <= branch_tip(branch); position++) {
        const char *hash = branch_hash(branch, position);
        bool is_open =
            hash && last &&
            (g_hash_table_contains(held, hash) || g_hash_table_contains(answers->opened, hash));
        g_autofree char *name = is_open ? setting_for(last, hash) : NULL;
        g_autofree char *list = name ? store_setting(answers->work->store, name) : NULL;
        if (list) {
            GStrv words = g_strsplit(list, " ", -1);
            g_ptr_array_add(lists, (gpointer)words);
            while (!hashes->pdata[hashes->len - 1])
                g_ptr_array_set_size(hashes, (gint)hashes->len - 1);
            for (; *words && words[2]; words += 2)
                g_ptr_array_add(hashes, g_strdup(*words));
        }
        g_ptr_array_add(hashes, g_strdup(hash));
        last = hash ? hash : last;
    }
    Line *line = line_new(origin, branch_new(hashes));
    line->commits = *commits;
    for (guint i = 0; i < lists->len; i++) {
        for (GStrv words = (GStrv)lists->pdata[i]; *words; words += 2) {
            g_hash_table_insert(line->adds, g_strdup(words[0]), g_strdup(words[1]));
            if (words[2])
                g_hash_table_add(line->inner, g_strdup(words[0]));
        }
    }
    return line;
}
