#include "passes/coverage/selection.h"

#include "schema/base/each.h"

#define MOST_LOOKS 50000000 /* at a model in a list; well under a second */
#define MODEL(need, i) g_array_index(need, guint, i)

typedef struct {
    guint model_count;
    bool *chosen;
    bool *best;
    guint best_count; /* G_MAXUINT until there is an answer */
    guint64 looks;
    bool was_cut;
} Search;

static int by_length(gconstpointer left, gconstpointer right)
{
    const GArray *a = *(GArray *const *)left;
    const GArray *b = *(GArray *const *)right;
    return a->len != b->len ? (a->len > b->len) - (a->len < b->len)
                            : memcmp(a->data, b->data, a->len * sizeof(guint));
}

/* Shortest first, each once. */
static GPtrArray *distinct(const GPtrArray *needs)
{
    g_autoptr(GPtrArray) sorted = list_borrow(needs);
    g_ptr_array_sort(sorted, by_length);
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < sorted->len; i++)
        if (i == 0 || by_length(&sorted->pdata[i - 1], &sorted->pdata[i]) != 0)
            g_ptr_array_add(kept, sorted->pdata[i]);
    return kept;
}

static bool holds_any(const GArray *need, const bool *flags)
{
    for (guint i = 0; i < need->len; i++)
        if (flags[MODEL(need, i)])
            return true;
    return false;
}

/* Counts in `gains` the needs that each model meets. Yields a bound: needs that share no model take
 * one each. */
static guint survey(Search *search, const GPtrArray *needs, guint *gains)
{
    g_autofree bool *taken = g_new0(bool, search->model_count);
    guint bound = 0;
    FOR_EACH (const GArray, need, needs) {
        bool is_apart = !holds_any(need, taken);
        bound += is_apart;
        search->looks += need->len;
        for (guint i = 0; i < need->len; i++) {
            gains[MODEL(need, i)]++;
            taken[MODEL(need, i)] |= is_apart;
        }
    }
    return bound;
}

static int by_gain(gconstpointer left, gconstpointer right, gpointer data)
{
    const guint *gains = data;
    guint a = gains[*(const guint *)left];
    guint b = gains[*(const guint *)right];
    return (a < b) - (a > b);
}

/* One of the shortest need's models has to be chosen. The most useful is tried first. */
static void choose(Search *search, const GPtrArray *needs, guint count)
{
    if (needs->len == 0) {
        search->best_count = count;
        memcpy(search->best, search->chosen, search->model_count * sizeof(bool));
        return;
    }
    g_autofree guint *gains = g_new0(guint, search->model_count);
    guint least = count + survey(search, needs, gains);
    g_autoptr(GArray) candidates = g_array_copy(needs->pdata[0]);
    g_array_sort_with_data(candidates, by_gain, gains);
    for (guint i = 0; i < candidates->len && least < search->best_count; i++) {
        search->was_cut |= i > 0 && search->looks > MOST_LOOKS;
        if (i > 0 && search->was_cut)
            return;
        search->chosen[MODEL(candidates, i)] = true;
        g_autoptr(GPtrArray) rest = g_ptr_array_new();
        FOR_EACH (GArray, need, needs)
            if (!holds_any(need, search->chosen))
                g_ptr_array_add(rest, need);
        if (rest->len == 0 ? count + 1 < search->best_count : count + 2 < search->best_count)
            choose(search, rest, count + 1);
        search->chosen[MODEL(candidates, i)] = false;
    }
}

static void drop_needless(const GPtrArray *needs, bool *chosen, guint model_count)
{
    for (guint model = 0; model < model_count; model++) {
        if (!chosen[model])
            continue;
        chosen[model] = false;
        for (guint i = 0; i < needs->len && !chosen[model]; i++)
            chosen[model] = !holds_any(needs->pdata[i], chosen);
    }
}

bool *selection_smallest(const GPtrArray *needs, guint model_count, bool *is_proven)
{
    g_autoptr(GPtrArray) few = distinct(needs);
    g_autofree bool *chosen = g_new0(bool, model_count);
    Search search = {model_count, chosen, g_new0(bool, model_count), G_MAXUINT, 0, false};
    choose(&search, few, 0);
    drop_needless(few, search.best, model_count);
    *is_proven = !search.was_cut;
    return search.best;
}
