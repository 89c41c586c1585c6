#include "daemon/bisect/search.h"

#include "daemon/bisect/evidence.h"
#include "reports/judge/bisection.h"
#include "schema/each.h"

typedef struct {
    const Question *question;
    Range whole;
    GHashTable *touching; /* pass -> the commits of the whole range that touch its source */
    GArray *trail;        /* BisectionStep: how the walk came to the range at hand */
} Search;

void search_conclude(const Question *question, Range range, bool unfinished, Evidence *evidence)
{
    evidence_set_range(evidence, range_good(range), range_bad(range));
    evidence->proven = range.high == range.low + 1;
    evidence->unfinished = unfinished;
    g_ptr_array_add(question->found, evidence);
}

static GStrv commits_touching(Search *search, const Case *item, const char *pass)
{
    History *history = search->question->work->history;
    GStrv commits = g_hash_table_lookup(search->touching, pass);
    if (!commits) {
        commits = history->touching(history, range_good(search->whole), range_bad(search->whole),
                                    pass, g_hash_table_lookup(item->config->sources, pass));
        g_hash_table_insert(search->touching, g_strdup(pass), (gpointer)commits);
    }
    return commits;
}

static guint8 *mark_revisions(Search *search, Range range, const GPtrArray *cases)
{
    const Question *question = search->question;
    guint8 *marks = g_new0(guint8, range.high - range.low + 1);
    FOR_EACH (const Case, item, cases) {
        g_autofree char *pass =
            question->suspect_pass ? question->suspect_pass(question, range, item) : NULL;
        for (char **hash = pass ? commits_touching(search, item, pass) : NULL; hash && *hash;
             hash++) {
            int position = branch_position(range.branch, *hash);
            if (position > range.low && position <= range.high)
                marks[position - range.low] |= REVISION_LIKELY;
        }
        for (int position = range.low + 1; position < range.high; position++) {
            const char *hash = branch_hash(range.branch, position);
            if (!hash || !question->is_usable(question, range, hash, item))
                marks[position - range.low] |= REVISION_UNUSABLE;
        }
    }
    return marks;
}

/* Every job gets at least one step further, however many commits it has to skip for that. */
static bool is_out_of_time(Work *work)
{
    double now = work->executor->seconds(work->executor);
    if (!work->deadline)
        work->deadline = now + work->config->bisect_budget;
    return work->has_narrowed && !work->has_no_budget && now > work->deadline;
}

/* Past the budget, only a revision that is built already, or one that could tie the range to
 * another case's, so that people do not hear of one cause twice. */
static bool is_worth_it_anyway(const Work *work, const char *hash)
{
    return g_hash_table_contains(work->builds, hash) || work_bounds_a_culprit(work, hash);
}

/* 0 for none. */
static guint choose_late(const Work *work, Range range, const guint8 *marks)
{
    for (int offset = range.high - range.low - 1; offset > 0; offset--)
        if (!(marks[offset] & REVISION_UNUSABLE) &&
            is_worth_it_anyway(work, branch_hash(range.branch, range.low + offset)))
            return offset;
    return 0;
}

/* Gives the trail to what has been found from `first` on. */
static void leave_trail(const Search *search, guint first)
{
    const Question *question = search->question;
    for (guint at = first; at < question->found->len; at++) {
        const Evidence *evidence = question->found->pdata[at];
        GArray *steps =
            work_details(question->work, evidence->kind, evidence->good, evidence->bad)->steps;
        for (guint i = steps->len > 0 ? search->trail->len : 0; i < search->trail->len; i++) {
            BisectionStep step = g_array_index(search->trail, BisectionStep, i);
            step.hash = g_strdup(step.hash);
            g_array_append_val(steps, step);
        }
    }
}

/* Makes `step` the last of a trail that has `depth` steps before it. */
static void take_step(Search *search, guint depth, BisectionStep step, const char *outcome)
{
    step.outcome = outcome;
    g_array_append_val(g_array_set_size(search->trail, depth), step);
}

static bool search_between(Search *search, Range range, const GPtrArray *cases, guint allowance,
                           GError **error)
{
    const Question *question = search->question;
    Work *work = question->work;
    guint length = range.high - range.low;
    guint found = question->found->len;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    if (cases->len > 0 && !question->narrow(question, range, cases, open, error))
        return false;
    leave_trail(search, found);

    for (guint depth = search->trail->len; open->len > 0; depth++) {
        g_autofree guint8 *marks = length > 1 ? mark_revisions(search, range, open) : NULL;
        guint offset = bisection_choose(marks, length, allowance);
        /* Nothing could take up the search inside a merge again. */
        guint chosen = offset > 0 && range.branch == work->branch && is_out_of_time(work)
                           ? choose_late(work, range, marks)
                           : offset;
        if (chosen == 0) {
            found = question->found->len;
            bool unfinished = offset > 0 && work->origin == ORIGIN_BRANCH;
            bool is_concluded = question->conclude(question, range, unfinished, open, error);
            leave_trail(search, found);
            return is_concluded;
        }
        int middle = range.low + (int)chosen;
        const char *hash = branch_hash(range.branch, middle);
        if (!work_may_go_on(work, error))
            return false;
        work_say(work, "Bisecting %u commits", length);
        if (!question->visit(question, hash, open, error))
            return false;
        /* The cases that this revision cannot answer for stay, and try another. */
        g_autoptr(GPtrArray) usable = g_ptr_array_new();
        MOVE_IF(Case, item, open, usable, question->is_usable(question, range, hash, item));
        work->has_narrowed |= usable->len > 0;
        guint left = allowance > 0 ? allowance - 1 : 0;
        BisectionStep step = {.hash = (char *)hash, .commits = length, .position = chosen};
        take_step(search, depth, step, "bad");
        if (!search_between(search, (Range){range.branch, range.low, middle}, usable, left, error))
            return false;
        take_step(search, depth, step, "good");
        if (!search_between(search, (Range){range.branch, middle, range.high}, usable, left, error))
            return false;
        take_step(search, depth, step, "skipped");
    }
    return true;
}

bool search_range(const Question *question, Range range, const GPtrArray *cases, GError **error)
{
    g_autoptr(GHashTable) touching =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof(BisectionStep));
    Search search = {question, range, touching, trail};
    return search_between(&search, range, cases, bisection_allowance(range.high - range.low),
                          error);
}
