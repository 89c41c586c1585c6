#include "daemon/imports/order.h"

#include "daemon/git/branch.h"
#include "schema/base/each.h"
#include "schema/store/imports.h"
#include "schema/store/revisions.h"

/* Names such as r100, versions, and dates that start with the year. */
#define SORTS_BY_NAME "^(?|(\\D*)\\d+|" VERSION "|\\d{4}-\\d\\d-\\d\\d.*)$"
/* v1.10 or 18.1.0, but neither the fraction 1.25 nor the date 1.2.2024. */
#define VERSION "([A-Za-z]\\D*)\\d+(?:\\.\\d+)+|\\d+\\.\\d+\\.\\d{1,3}"

static void add_if_unplaced(Store *store, const char *name, GPtrArray *hashes)
{
    if (revision_is_hash(name) && !store_revision_is_placed(store, name))
        g_ptr_array_add(hashes, g_strdup(name));
}

/* The usual import is of commits after those that are stored, and needs only that end of the
 * history. NULL when it is not so. */
static Branch *extend_stored(Store *store, History *history, const char *tip,
                             const GPtrArray *wanted)
{
    int first;
    int last;
    g_autofree char *known =
        store_placed_ends(store, &first, &last) ? store_placed_at(store, last) : NULL;
    g_autoptr(GPtrArray) later = known ? history->first_parents(history, tip, known) : NULL;
    g_auto(GStrv) parents =
        later && later->len > 0 ? history->parents(history, later->pdata[0]) : NULL;
    if (!parents || g_strcmp0(parents[0], known) != 0)
        return NULL;
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(hashes, last + 1);
    g_ptr_array_extend_and_steal(hashes, g_steal_pointer(&later));
    g_autoptr(Branch) branch = branch_new(hashes);
    FOR_EACH (const char, hash, wanted)
        if (branch_position(branch, hash) == NOWHERE)
            return NULL;
    return g_steal_pointer(&branch);
}

bool order_place_commits(Store *store, History *history, const GPtrArray *documents, GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const ResultDocument, document, documents)
        add_if_unplaced(store, document->revision, wanted);
    g_autofree char *tip = wanted->len > 0 ? history->fetch(history, NULL) : NULL;
    if (!tip)
        return store_check(store, error);
    g_autoptr(Branch) branch = extend_stored(store, history, tip, wanted);
    if (!branch && !(branch = branch_follow(history, store, tip, error)))
        return false;
    g_autoptr(GPtrArray) earlier = store_unplaced_imports(store);
    FOR_EACH (const UnplacedRevision, revision, earlier)
        g_ptr_array_add(wanted, g_strdup(revision->name));
    store_begin(store);
    FOR_EACH (const char, hash, wanted)
        if (branch_position(branch, hash) != NOWHERE)
            branch_place(branch, store, branch_position(branch, hash));
    return store_commit(store, error);
}

static int by_name(gconstpointer left, gconstpointer right)
{
    return strverscmp((*(UnplacedRevision *const *)left)->name,
                      (*(UnplacedRevision *const *)right)->name);
}

static int by_date(gconstpointer left, gconstpointer right)
{
    gint64 a = (*(UnplacedRevision *const *)left)->committed;
    gint64 b = (*(UnplacedRevision *const *)right)->committed;
    return (a > b) - (a < b);
}

/* NULL when only the order of import says anything. */
static GCompareFunc choose_order(const GPtrArray *revisions)
{
    g_autoptr(GRegex) pattern = g_regex_new(SORTS_BY_NAME, G_REGEX_RAW, 0, NULL);
    g_autofree char *shared = NULL;
    bool all_are_commits = true;
    bool all_sort = true;
    FOR_EACH (const UnplacedRevision, revision, revisions) {
        all_are_commits &= revision->committed > 0;
        g_autoptr(GMatchInfo) match = NULL;
        all_sort = all_sort && g_regex_match(pattern, revision->name, 0, &match);
        g_autofree char *prefix = all_sort ? g_match_info_fetch(match, 1) : NULL;
        if (!shared)
            shared = g_strdup(prefix ? prefix : "");
        all_sort = all_sort && g_str_equal(shared, prefix ? prefix : "");
    }
    return all_are_commits ? by_date : all_sort ? by_name : NULL;
}

void order_rank_the_rest(Store *store)
{
    store_pass_by_commits(store);
    g_autoptr(GPtrArray) revisions = store_unplaced_imports(store);
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(gint64));
    FOR_EACH (const UnplacedRevision, revision, revisions)
        g_array_append_val(ranks, revision->rank);
    GCompareFunc order = choose_order(revisions);
    if (order)
        g_ptr_array_sort(revisions, order);
    for (guint i = 0; i < revisions->len; i++) {
        const UnplacedRevision *revision = revisions->pdata[i];
        if (revision->rank != g_array_index(ranks, gint64, i))
            store_rank_revision(store, revision->name, g_array_index(ranks, gint64, i));
    }
}
