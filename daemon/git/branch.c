#include "daemon/git/branch.h"

#include "probes/process/supervise.h"
#include "schema/base/error.h"
#include "schema/store/revisions.h"

#define REWRITTEN_AT "rewritten at"

/* The stored branch up to `last`. Git's own first parents serve wherever they agree with it. */
static GPtrArray *recall(History *history, const Branch *stored, int last, const Branch *present)
{
    const char *hash = branch_hash(stored, last);
    g_autoptr(Branch) former = branch_position(present, hash) == NOWHERE
                                   ? branch_new(history->first_parents(history, hash, NULL))
                                   : NULL;
    const Branch *own = former ? former : present;
    bool agrees = true;
    for (int i = 0; i <= last; i++)
        agrees &=
            !branch_hash(stored, i) || branch_position(own, branch_hash(stored, i)) != NOWHERE;
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    branch_copy_hashes(agrees ? own : stored, 0, agrees ? branch_position(own, hash) : last,
                       hashes);
    for (guint i = hashes->len - 1; !agrees && i-- > 0;) {
        int child = branch_position(own, hashes->pdata[i + 1]);
        if (!hashes->pdata[i] && child > 0 &&
            branch_position(stored, branch_hash(own, child - 1)) == NOWHERE)
            hashes->pdata[i] = g_strdup(branch_hash(own, child - 1));
    }
    return hashes;
}

static int last_shared(const Branch *stored, const Branch *present)
{
    int position = branch_tip(stored);
    while (position >= 0 && branch_position(present, branch_hash(stored, position)) == NOWHERE)
        position--;
    return position;
}

/* The stored branch, and then the present one from `first` on, across a gap if need be. */
static GPtrArray *bridge(History *history, const Branch *stored, const Branch *present, int first)
{
    g_auto(GStrv) parents = history->parents(history, branch_hash(present, first));
    int parent = branch_position(stored, parents[0]);
    GPtrArray *hashes =
        recall(history, stored, parent == NOWHERE ? branch_tip(stored) : parent, present);
    if (parent == NOWHERE)
        g_ptr_array_add(hashes, NULL);
    branch_copy_hashes(present, first, branch_tip(present), hashes);
    return hashes;
}

static char *find_counterpart(History *history, const Branch *stored, const char *tip)
{
    int first = 0;
    while (!branch_hash(stored, first))
        first++;
    return history->counterpart(history, branch_hash(stored, first), tip);
}

/* NULL when the present first parents are the whole branch. */
static GPtrArray *splice(History *history, const Branch *stored, const Branch *present, char **fork)
{
    const char *old_tip = branch_hash(stored, branch_tip(stored));
    const char *tip = branch_hash(present, branch_tip(present));
    int shared = last_shared(stored, present);
    if (shared < branch_tip(stored))
        *fork = history->merge_base(history, old_tip, tip);
    if (branch_position(stored, *fork) > shared) {
        GPtrArray *hashes = recall(history, stored, branch_position(stored, *fork), present);
        g_ptr_array_extend_and_steal(hashes, history->path(history, *fork, tip));
        return hashes;
    }
    if (shared >= 0) {
        GPtrArray *hashes = recall(history, stored, shared, present);
        branch_copy_hashes(present, branch_position(present, branch_hash(stored, shared)) + 1,
                           branch_tip(present), hashes);
        return hashes;
    }
    g_auto(GStrv) cut_off = history->parents(history, branch_hash(present, 0));
    if (!*fork && *cut_off)
        return bridge(history, stored, present, 0);
    if (!*fork && !(*fork = find_counterpart(history, stored, tip)))
        return bridge(history, stored, present, branch_tip(present));
    return NULL;
}

static void place_between(const Branch *branch, Store *store, int first, int last)
{
    for (int position = first; position <= last; position++)
        if (branch_hash(branch, position))
            store_place_revision(store, branch_hash(branch, position), position);
}

static void place_anew(const Branch *branch, const Branch *stored, Store *store)
{
    int previous = NOWHERE;
    for (int old = 0; old <= branch_tip(stored); old++) {
        const char *hash = branch_hash(stored, old);
        int position = branch_position(branch, hash);
        if (hash && position != old)
            store_place_revision(store, hash, position);
        if (position != NOWHERE && previous != NOWHERE)
            place_between(branch, store, previous + 1, position - 1);
        previous = position == NOWHERE ? previous : position;
    }
}

Branch *branch_follow(History *history, Store *store, const char *tip, GError **error)
{
    g_autoptr(Branch) branch = branch_new(history->first_parents(history, tip, NULL));
    g_autoptr(Branch) stored = branch_new(store_placed_revisions(store));
    if (!store_check(store, error) ||
        (branch->hashes->len == 0 &&
         !fail(error, ERROR_INFRASTRUCTURE, "cannot read the history of " SHORT_HASH, tip)))
        return NULL;
    g_autofree char *fork = NULL;
    GPtrArray *hashes = stored->hashes->len > 0 ? splice(history, stored, branch, &fork) : NULL;
    if (hashes) {
        branch_free(branch);
        branch = branch_new(hashes);
    }
    if (!supervise_may_go_on(error))
        return NULL;
    store_begin(store);
    place_anew(branch, stored, store);
    if (!hashes && branch_position(branch, fork) != NOWHERE) {
        store_set_setting(store, REWRITTEN_AT, fork);
        branch_place(branch, store, branch_position(branch, fork));
    }
    return store_commit(store, error) ? g_steal_pointer(&branch) : NULL;
}

void branch_place(const Branch *branch, Store *store, int position)
{
    int first;
    int last;
    if (!store_placed_ends(store, &first, &last))
        place_between(branch, store, position, position);
    else if (position < first)
        place_between(branch, store, position, first - 1);
    else
        place_between(branch, store, last + 1, position);
}

int branch_rewritten_at(const Branch *branch, Store *store)
{
    g_autofree char *hash = store_setting(store, REWRITTEN_AT);
    return branch_position(branch, hash);
}

Branch *branch_towards(History *history, Store *store, const char *hash)
{
    g_autoptr(Branch) stored = branch_new(store_placed_revisions(store));
    const char *tip = branch_hash(stored, branch_tip(stored));
    g_autofree char *fork = tip ? history->merge_base(history, tip, hash) : NULL;
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    branch_copy_hashes(stored, 0, branch_position(stored, fork), hashes);
    if (hashes->len == 0)
        g_ptr_array_add(hashes, g_strdup(hash));
    else
        g_ptr_array_extend_and_steal(hashes, history->path(history, fork, hash));
    return branch_new(hashes);
}
