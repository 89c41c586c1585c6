#include "daemon/history/branch.h"

#include "probes/process/supervise.h"
#include "schema/error.h"
#include "schema/store/revisions.h"

#define REWRITTEN_AT "rewritten at"

Branch *branch_new(GPtrArray *hashes)
{
    Branch branch = {hashes, g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < hashes->len; i++)
        if (hashes->pdata[i])
            g_hash_table_insert(branch.positions, hashes->pdata[i], (gpointer)&hashes->pdata[i]);
    return g_memdup2(&branch, sizeof branch);
}

static bool is_child_of(History *history, const char *hash, const char *parent)
{
    g_auto(GStrv) parents = history->parents(history, hash);
    return g_strcmp0(parents[0], parent) == 0;
}

Branch *branch_of_ends(History *history, const char *first, const char *last)
{
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(hashes, g_strdup(first));
    if (!is_child_of(history, last, first))
        g_ptr_array_add(hashes, NULL);
    g_ptr_array_add(hashes, g_strdup(last));
    return branch_new(hashes);
}

void branch_free(Branch *branch)
{
    g_hash_table_unref(branch->positions);
    g_ptr_array_unref(branch->hashes);
    g_free(branch);
}

int branch_position(const Branch *branch, const char *hash)
{
    gpointer *slot = hash ? (gpointer *)g_hash_table_lookup(branch->positions, hash) : NULL;
    return slot ? (int)(slot - branch->hashes->pdata) : NOWHERE;
}

const char *branch_hash(const Branch *branch, int position)
{
    return branch->hashes->pdata[position];
}

int branch_tip(const Branch *branch)
{
    return (int)branch->hashes->len - 1;
}

const char *range_good(Range range)
{
    return branch_hash(range.branch, range.low);
}

const char *range_bad(Range range)
{
    return branch_hash(range.branch, range.high);
}

static void append(GPtrArray *hashes, const Branch *branch, int first, int last)
{
    for (int i = first; i <= last; i++)
        g_ptr_array_add(hashes, g_strdup(branch_hash(branch, i)));
}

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
    append(hashes, agrees ? own : stored, 0, agrees ? branch_position(own, hash) : last);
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
    append(hashes, present, first, branch_tip(present));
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
        append(hashes, present, branch_position(present, branch_hash(stored, shared)) + 1,
               branch_tip(present));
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
