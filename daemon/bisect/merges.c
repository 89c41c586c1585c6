#include "daemon/bisect/merges.h"

#include "daemon/bisect/costs.h"
#include "daemon/bisect/results.h"
#include "reports/judge/renames.h"
#include "schema/each.h"

static bool holds_a_slowdown(const GPtrArray *list, const Case *item)
{
    FOR_EACH (const Evidence, evidence, list)
        if (evidence->kind == FINDING_SLOWDOWN && evidence_is_of(evidence, CASE_KEY(item)))
            return true;
    return false;
}

static bool holds_a_gain(const GPtrArray *list, const Case *item)
{
    FOR_EACH (const Evidence, evidence, list)
        FOR_EACH (const Change, row, evidence->changes)
            if (row->direction == DIRECTION_FASTER && evidence_is_of(evidence, CASE_KEY(item)))
                return true;
    return false;
}

/* The commits that a merge or a comparison brings, one by one; NULL if they are only one. */
static Branch *commits_within(Work *work, Range range)
{
    History *history = work->history;
    g_auto(GStrv) parents = history->parents(history, range_bad(range));
    bool is_merge = range.high == range.low + 1 && g_strv_length(parents) > 1;
    if (!is_merge && (range.branch != work->branch || work->origin != ORIGIN_COMPARISON))
        return NULL;
    const char *last =
        !is_merge ? range_bad(range) : parents[g_str_equal(parents[0], range_good(range))];
    char *first = history->merge_base(history, range_good(range), last);
    if (!first)
        return NULL;
    GPtrArray *hashes = history->path(history, first, last);
    g_ptr_array_insert(hashes, 0, first);
    g_autoptr(Branch) within = branch_new(hashes);
    return hashes->len > 2 ? g_steal_pointer(&within) : NULL;
}

/* The step was measured on the older base that `inner` starts from. It takes the levels and the
 * names of passes that `range` starts from, so that it adds up with the branch's. */
static void rebase_step(const Work *work, Range range, Range inner, const Case *item,
                        const Evidence *step)
{
    const CaseResult *older_base = results_figures(work, range_good(inner), item);
    const CaseResult *base = results_figures(work, range_good(range), item);
    g_autoptr(GHashTable) renames = renames_by_place(older_base, base);
    FOR_EACH (Change, row, step->changes) {
        const Series *older = case_result_find(older_base, row->pass, row->metric);
        FOR_EACH (const Series, series, base->series)
            if (g_strcmp0(g_hash_table_lookup(renames, series->pass), row->pass) == 0) {
                g_free(row->pass);
                row->pass = g_strdup(series->pass);
            }
        const Series *own = case_result_find(base, row->pass, row->metric);
        double shift = own && older ? series_mean(own) - series_mean(older) : 0;
        row->before += shift;
        row->after += shift;
    }
}

bool merges_uncover(Work *work, Range range, const GPtrArray *cases, GPtrArray *list,
                    GError **error)
{
    g_autoptr(GPtrArray) hiding = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (holds_a_gain(list, item))
            g_ptr_array_add(hiding, item);
    g_autoptr(Branch) within = hiding->len > 0 ? commits_within(work, range) : NULL;
    if (!within)
        return true;
    Range inner = {within, 0, branch_tip(within)};
    if (!results_take_first(work, range_good(inner), hiding, error) ||
        !results_take_first(work, range_bad(inner), hiding, error))
        return false;
    for (guint i = hiding->len; i-- > 0;)
        if (!costs_are_comparable(work, range_good(inner), range_bad(inner), hiding->pdata[i]))
            g_ptr_array_remove_index(hiding, i);
    g_autoptr(GPtrArray) steps = evidence_list_new();
    if (!costs_find(work, inner, hiding, steps, error))
        return false;
    FOR_EACH (const Case, item, hiding) {
        if (!holds_a_slowdown(steps, item))
            continue;
        g_autoptr(GPtrArray) replaced = evidence_list_new();
        MOVE_IF(Evidence, whole, list, replaced, evidence_is_of(whole, CASE_KEY(item)));
        FOR_EACH (Evidence, step, steps) {
            if (!evidence_is_of(step, CASE_KEY(item)))
                continue;
            rebase_step(work, range, inner, item, step);
            if (step->kind == FINDING_SLOWDOWN && !step->message)
                step->message = g_strdup_printf("The commit " SHORT_HASH
                                                " slows it. A gain in another hides some of that.",
                                                step->bad);
        }
        MOVE_IF(Evidence, step, steps, list, evidence_is_of(step, CASE_KEY(item)));
    }
    return true;
}
