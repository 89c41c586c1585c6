#include "daemon/jobs/reverts.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/revision.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/evidence.h"

enum {
    MOST_FOR_A_CULPRIT = 8 /* of the latest; each costs a build */
};

/* A commit, or a range that cannot be narrowed, whose finding still stands. */
typedef struct {
    const char *good; /* may be NULL */
    int position;
    int followed_to; /* the commits up to here have been looked through */
    GPtrArray *cases;
    GArray *evidence; /* ids */
} Culprit;

static void culprit_clear(gpointer data)
{
    Culprit *culprit = data;
    g_ptr_array_unref(culprit->cases);
    g_array_unref(culprit->evidence);
}

static Culprit *culprit_at(GArray *culprits, const Evidence *cause)
{
    for (guint i = 0; i < culprits->len; i++)
        if (g_array_index(culprits, Culprit, i).position == cause->position &&
            g_strcmp0(g_array_index(culprits, Culprit, i).good, cause->good) == 0)
            return &g_array_index(culprits, Culprit, i);
    Culprit culprit = {g_intern_string(cause->good), cause->position, G_MAXINT, g_ptr_array_new(),
                       g_array_new(FALSE, FALSE, sizeof(gint64))};
    return &g_array_index(g_array_append_val(culprits, culprit), Culprit, culprits->len - 1);
}

/* A failure without a commit is undone by what undoes its host, if it has one. */
static const Evidence *with_a_commit(const Work *work, const Evidence *cause)
{
    if (cause->good)
        return cause;
    FOR_EACH (const Evidence, host, work->known)
        if (host->finding == cause->finding && host->good && !host->is_end &&
            host->position != NOWHERE)
            return host;
    return cause;
}

/* A guest that has been followed past its host's fix is taken to have outlived it. So the head has
 * to show whether it is still there. */
static bool shows_at_head(const Work *work, const Case *item, const Evidence *cause)
{
    if (cause->proven || !item)
        return true;
    const char *head = branch_hash(work->branch, work->head);
    return cause->kind == FINDING_SLOWDOWN
               ? work_state(work, item)->is_compared && !work_has_unfinished(work, item)
           : cause->kind == FINDING_CRASH ? results_first(work, head, item) != NULL
                                          : results_figures(work, head, item) != NULL;
}

/* A finding can be fixed for now though a case owes again, until it is known where its fix is. */
static bool is_to_follow(const Evidence *cause, const GPtrArray *debts)
{
    bool is_owed = false;
    FOR_EACH (const Debt, debt, debts)
        is_owed |= debt->cause == cause && debt_is_clear(debt);
    return evidence_has_culprit(cause) && !cause->unfinished && (is_owed || evidence_stands(cause));
}

/* `item` is NULL for the build, whose undoing concerns every case. */
static void add_culprits(const Work *work, Case *item, GHashTable *followed, GArray *culprits)
{
    g_autoptr(GPtrArray) own = work_evidence(work, item, work->head);
    g_autoptr(GPtrArray) debts = work_debts_of(work, own);
    FOR_EACH (const Evidence, cause, own) {
        int followed_to = MAX(cause->position, branch_position(work->branch, cause->followed_to));
        if (!is_to_follow(cause, debts) || followed_to >= work->head ||
            !g_hash_table_add(followed, g_memdup2(&cause->id, sizeof cause->id)))
            continue;
        Culprit *culprit = culprit_at(culprits, with_a_commit(work, cause));
        culprit->followed_to = MIN(culprit->followed_to, followed_to);
        if (shows_at_head(work, item, cause))
            g_array_append_val(culprit->evidence, cause->id);
        FOR_EACH (Case, concerned, work->cases)
            if ((!item || concerned == item) && !g_ptr_array_find(culprit->cases, concerned, NULL))
                g_ptr_array_add(culprit->cases, concerned);
    }
}

static bool follow(Work *work, const Culprit *culprit, GError **error)
{
    const Branch *branch = work->branch;
    const char *head = branch_hash(branch, work->head);
    g_auto(GStrv) commits =
        culprit->good && culprit->followed_to + 1 < work->head
            ? work->history->undoing(work->history, branch_hash(branch, culprit->followed_to), head,
                                     culprit->good, branch_hash(branch, culprit->position))
            : g_new0(char *, 1);
    if (!commits)
        return true;
    int positions[MOST_FOR_A_CULPRIT];
    int count = 0;
    for (char **commit = commits; *commit && count < MOST_FOR_A_CULPRIT; commit++) {
        positions[count] = branch_position(branch, *commit);
        count += positions[count] > culprit->followed_to && positions[count] < work->head;
    }
    while (count > 0)
        if (!revision_judge(work, positions[--count], culprit->cases, error))
            return false;
    /* What the infrastructure kept from being judged is due again in the next job. */
    FOR_EACH (const Case, item, culprit->cases)
        if (work_state(work, item)->is_troubled)
            return true;
    store_begin(work->store);
    for (guint i = 0; i < culprit->evidence->len; i++)
        store_follow_evidence(work->store, g_array_index(culprit->evidence, gint64, i), head);
    return store_commit(work->store, error);
}

/* Judging an undoing commit may bring out a new culprit, which has its own. */
bool reverts_judge(Work *work, GError **error)
{
    g_autoptr(GHashTable) followed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (;;) {
        g_autoptr(GArray) culprits = g_array_new(FALSE, FALSE, sizeof(Culprit));
        g_array_set_clear_func(culprits, culprit_clear);
        add_culprits(work, NULL, followed, culprits);
        FOR_EACH (Case, item, work->cases)
            add_culprits(work, item, followed, culprits);
        if (culprits->len == 0)
            return true;
        for (guint i = 0; i < culprits->len; i++)
            if (!follow(work, &g_array_index(culprits, Culprit, i), error))
                return false;
    }
}
