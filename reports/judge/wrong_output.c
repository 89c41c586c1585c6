#include "reports/judge/wrong_output.h"

#include "schema/each.h"
#include "schema/evidence.h"

/* `checks` are the failed checks of the evidence's case. */
static bool comes_with(const GPtrArray *checks, const Evidence *evidence, bool end)
{
    FOR_EACH (const Evidence, check, checks)
        if (check->is_end == end && check->position == evidence->position)
            return true;
    return false;
}

/* Under other terms the gain has another size, of which only its ratio is known. */
static bool only_takes_back(const Evidence *slowdown, const Evidence *gain)
{
    bool has_same_terms = g_strcmp0(slowdown->terms, gain->terms) == 0;
    FOR_EACH (const Change, row, slowdown->changes) {
        const Change *earlier = evidence_row(gain, row->pass, row->metric);
        double gained = earlier ? -change_delta(earlier) : 0;
        if (earlier && !has_same_terms && earlier->after > 0)
            gained *= SAME_CHANGE_GROWTH * row->before / earlier->after;
        if (row->threshold != NAMES_ONLY && change_delta(row) - gained >= row->threshold)
            return false;
    }
    return true;
}

GHashTable *wrong_output_explains(const GPtrArray *evidence)
{
    g_autoptr(GHashTable) failed = series_table_of_lists();
    FOR_EACH (Evidence, item, evidence)
        if (item->kind == FINDING_FAILED_CHECK)
            g_ptr_array_add(series_table_list(failed, evidence_key(item)), item);
    GHashTable *explained = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) gains = series_table_of_lists();
    FOR_EACH (Evidence, item, evidence) {
        if (item->is_end || !series_table_has(failed, evidence_key(item)))
            continue;
        const GPtrArray *checks = series_table_list(failed, evidence_key(item));
        GPtrArray *earlier = series_table_list(gains, evidence_key(item));
        if (item->kind == FINDING_IMPROVEMENT && comes_with(checks, item, false)) {
            g_ptr_array_add(earlier, item);
            g_hash_table_add(explained, item);
        } else if (item->kind == FINDING_SLOWDOWN && earlier->len > 0 &&
                   comes_with(checks, item, true) &&
                   only_takes_back(item, g_ptr_array_steal_index(earlier, earlier->len - 1))) {
            g_hash_table_add(explained, item);
        }
    }
    return explained;
}
