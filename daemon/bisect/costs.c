#include "daemon/bisect/costs.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/confirm.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/merges.h"
#include "daemon/bisect/repeats.h"
#include "daemon/bisect/results.h"
#include "daemon/bisect/search.h"
#include "reports/judge/conclude.h"
#include "reports/judge/renames.h"
#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

static Pair pair_of(Range range, Rigour rigour)
{
    return (Pair){.good = range_good(range), .bad = range_bad(range), .rigour = rigour};
}

bool costs_are_comparable(const Work *work, const char *good, const char *bad, const Case *item)
{
    const CaseResult *before = results_figures(work, good, item);
    const CaseResult *after = results_figures(work, bad, item);
    return before && after && result_is_empty(before) == result_is_empty(after);
}

static bool visit(const Question *question, const char *hash, const GPtrArray *cases,
                  GError **error)
{
    return work_build(question->work, hash, error) &&
           results_take_first(question->work, hash, cases, error);
}

static bool is_usable(const Question *question, Range range, const char *hash, const Case *item)
{
    const Work *work = question->work;
    return !work_build_failure(work, hash) &&
           (!results_has_first(work, hash, item) ||
            costs_are_comparable(work, range_good(range), hash, item));
}

/* Sets `*differ` to false when the artifacts are identical: those cannot regress. */
static bool compare_artifacts(Work *work, Pair pair, bool *differ, GError **error)
{
    const Build *before = work_build(work, pair.good, error);
    g_autofree char *digest = before ? g_strdup(before->digest) : NULL;
    const Build *after = before ? work_build(work, pair.bad, error) : NULL;
    *differ = after && (!digest || g_strcmp0(digest, after->digest) != 0);
    return after;
}

static bool has_moved(const GPtrArray *changes)
{
    return changes_any(changes, DIRECTION_SLOWER) || changes_any(changes, DIRECTION_FASTER);
}

static bool any_has_moved(Work *work, Pair pair, const GPtrArray *cases)
{
    FOR_EACH (const Case, item, cases) {
        g_autoptr(GPtrArray) changes = confirm_changes(work, pair, item);
        if (has_moved(changes))
            return true;
    }
    return false;
}

/* Every model of the pipeline that has been repeated at both revisions has a say. */
static GHashTable *find_renames(const Work *work, Pair pair, const char *pipeline)
{
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    g_autoptr(GPtrArray) after = g_ptr_array_new();
    FOR_EACH (const Case, item, work->cases) {
        const CaseResult *old = repeats_at(work, pair.good, item);
        const CaseResult *new = repeats_at(work, pair.bad, item);
        if (old && new && g_str_equal(item->pipeline, pipeline)) {
            g_ptr_array_add(before, (gpointer)old);
            g_ptr_array_add(after, (gpointer) new);
        }
    }
    return renames_find(before, after);
}

static GPtrArray *conclude_each(Work *work, Pair pair, const GPtrArray *cases)
{
    GPtrArray *list = evidence_list_new();
    const char *pipeline = NULL;
    FOR_EACH (const Case, item, cases) {
        if (g_strcmp0(pipeline, item->pipeline) != 0) {
            g_clear_pointer(&pair.renames, g_hash_table_unref);
            pair.renames = find_renames(work, pair, pipeline = item->pipeline);
        }
        g_autoptr(GPtrArray) changes = confirm_changes(work, pair, item);
        g_ptr_array_extend_and_steal(list, changes_conclude(changes));
    }
    g_clear_pointer(&pair.renames, g_hash_table_unref);
    return list;
}

static bool conclude(const Question *question, Range range, bool unfinished, const GPtrArray *cases,
                     GError **error)
{
    Work *work = question->work;
    Pair pair = pair_of(range, RIGOUR_ALARM);
    bool differ = true;
    if (!confirm_settle(work, pair, cases, error) ||
        (any_has_moved(work, pair, cases) && !(work_build_alike(work, pair.good, pair.bad, error) &&
                                               compare_artifacts(work, pair, &differ, error) &&
                                               confirm_settle(work, pair, cases, error))))
        return false;
    g_autoptr(GPtrArray) list = differ ? conclude_each(work, pair, cases) : evidence_list_new();
    if (!merges_uncover(work, range, cases, list, error))
        return false;
    while (list->len > 0) {
        Evidence *evidence = g_ptr_array_steal_index(list, 0);
        search_conclude(question, range, unfinished && evidence_is_step(evidence), evidence);
        evidence->proven &= evidence->kind != FINDING_UNSTABLE;
    }
    return true;
}

static bool is_suspect(const GPtrArray *changes)
{
    FOR_EACH (const Change, row, changes)
        if (change_is_suspect(row))
            return true;
    return false;
}

/* A gain is bisected like a loss, since it may be a fix, or hide a smaller loss. */
static bool narrow(const Question *question, Range range, const GPtrArray *cases, GPtrArray *open,
                   GError **error)
{
    Work *work = question->work;
    Pair pair = pair_of(range, RIGOUR_GUIDE);
    bool differ;
    if (!compare_artifacts(work, pair, &differ, error))
        return false;
    if (!differ)
        return true;
    if (!confirm_settle(work, pair, cases, error))
        return false;
    g_autoptr(GPtrArray) harmless = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GPtrArray) changes = confirm_changes(work, pair, item);
        if (has_moved(changes))
            g_ptr_array_add(open, item);
        else if (is_suspect(changes) || changes_any(changes, DIRECTION_UNDECIDED))
            g_ptr_array_add(harmless, item);
    }
    return harmless->len == 0 || conclude(question, range, false, harmless, error);
}

static char *suspect_pass(const Question *question, Range range, const Case *item)
{
    g_autoptr(GPtrArray) changes =
        confirm_changes(question->work, pair_of(range, RIGOUR_GUIDE), item);
    Direction wanted = changes_any(changes, DIRECTION_SLOWER) ? DIRECTION_SLOWER : DIRECTION_FASTER;
    const Change *largest = NULL;
    FOR_EACH (const Change, row, changes)
        if (*row->pass && row->direction == wanted &&
            (!largest || ABS(change_share(row)) > ABS(change_share(largest))))
            largest = row;
    return largest ? g_strdup(largest->pass) : NULL;
}

/* Builds are dear, so the whole range is confirmed before the first. */
bool costs_find(Work *work, Range range, const GPtrArray *cases, GPtrArray *found, GError **error)
{
    Pair pair = pair_of(range, RIGOUR_ALARM);
    Question question = {visit, is_usable, narrow, suspect_pass, conclude, work, found, NULL};
    bool differ;
    return cases->len == 0 || (compare_artifacts(work, pair, &differ, error) &&
                               (!differ || (confirm_settle(work, pair, cases, error) &&
                                            search_range(&question, range, cases, error))));
}

/* Two runs never take the very same time, unless one is the other remembered. */
static bool share_a_run(const CaseResult *before, const CaseResult *after)
{
    const Series *old = case_result_find(before, TOTAL, RUN_PREFIX WALL_TIME);
    const Series *new = case_result_find(after, TOTAL, RUN_PREFIX WALL_TIME);
    return old && new && fabs(series_mean(old) - series_mean(new)) < 1e-12;
}

static GPtrArray *find_suspects(Work *work, Pair pair, const GPtrArray *cases)
{
    GPtrArray *suspects = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GPtrArray) changes = confirm_first_changes(work, pair, item);
        confirm_doubt_only(work, item, NULL);
        FOR_EACH (const Change, row, changes)
            if (change_is_suspect(row))
                confirm_doubt(work, item, row->metric);
        if (is_suspect(changes))
            g_ptr_array_add(suspects, item);
        if (share_a_run(results_figures(work, pair.good, item),
                        results_figures(work, pair.bad, item)))
            g_hash_table_add(work->same_output, item);
    }
    return suspects;
}

void costs_retire(Work *work, Range range, const Case *item)
{
    g_autoptr(GPtrArray) earlier = work_evidence(work, item, range.high);
    FOR_EACH (Evidence, evidence, earlier)
        if (evidence_has_range(evidence, range_good(range), range_bad(range)) &&
            !evidence->is_end && !evidence_is_failure(evidence) && evidence->kind != FINDING_DRIFT)
            work_retire(work, evidence);
}

/* A case has one note that it is unstable, which moves on with it. */
static void retire_unstable(Work *work, const Case *item)
{
    g_autoptr(GPtrArray) earlier = work_evidence(work, item, G_MAXINT);
    FOR_EACH (Evidence, evidence, earlier)
        if (evidence->kind == FINDING_UNSTABLE)
            work_retire(work, evidence);
}

bool costs_search(Work *work, Range range, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) suspects = find_suspects(work, pair_of(range, RIGOUR_GUIDE), cases);
    g_autoptr(GPtrArray) found = evidence_list_new();
    bool is_done = costs_find(work, range, suspects, found, error);
    g_hash_table_remove_all(work->same_output);
    if (!is_done)
        return false;
    g_autoptr(GHashTable) by_case = series_table_of_lists();
    while (found->len > 0) {
        Evidence *evidence = g_ptr_array_steal_index(found, 0);
        g_ptr_array_add(series_table_list(by_case, CASE_KEY(evidence)), evidence);
    }
    FOR_EACH (const Case, item, cases) {
        const GPtrArray *own = series_table_list(by_case, CASE_KEY(item));
        bool is_troubled = work_state(work, item)->is_troubled;
        if (!is_troubled)
            costs_retire(work, range, item);
        FOR_EACH (Evidence, evidence, own) {
            if (evidence->kind == FINDING_UNSTABLE && !is_troubled)
                retire_unstable(work, item);
            if (is_troubled)
                evidence_free(evidence);
            else
                work_add_evidence(work, item, evidence);
        }
    }
    return true;
}
