#include "reports/views/comparison.h"

#include "reports/judge/compare.h"
#include "reports/views/finding.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/series_key.h"

/* For a metric that has no threshold of its own: what CPU time has. */
#define FALLBACK_THRESHOLD (metric_find(CPU_TIME)->threshold)

void revision_view_free(RevisionView *view)
{
    g_clear_pointer(&view->revision, revision_free);
    g_free(view->status);
    g_free(view->link);
    g_free(view);
}

bool revision_view_is_measured(const RevisionView *view)
{
    return g_str_equal(view->status, "measured");
}

static SeriesKey key_of(const Change *change)
{
    return (SeriesKey){change->pipeline, change->model, change->pass, .metric = change->metric};
}

static void note_proven(const ComparisonView *view, const Finding *finding)
{
    FOR_EACH (Change, series, finding->series)
        if (finding->state != FINDING_WITHDRAWN && series->threshold != NAMES_ONLY &&
            finding_view_of_series(finding, series).sign >= SIGN_WORSE)
            g_ptr_array_add(series_table_list(view->proven, key_of(series)), series);
}

ComparisonView *comparison_view_new(RevisionView *base, RevisionView *head, GPtrArray *findings)
{
    ComparisonView view = {.base = base,
                           .head = head,
                           .findings = findings,
                           .cases = case_views_new(),
                           .sums = pass_sums_new(),
                           .failures = g_array_new(FALSE, FALSE, sizeof(Remark)),
                           .unchecked = g_array_new(FALSE, FALSE, sizeof(Remark)),
                           .uncompared = g_array_new(FALSE, FALSE, sizeof(Remark)),
                           .proven = series_table_of_lists(),
                           .texts = g_string_chunk_new(1024)};
    FOR_EACH (const Finding, finding, findings)
        note_proven(&view, finding);
    return g_memdup2(&view, sizeof view);
}

void comparison_view_free(ComparisonView *view)
{
    g_clear_pointer(&view->base, revision_view_free);
    revision_view_free(view->head);
    g_ptr_array_unref(view->findings);
    g_clear_pointer(&view->metrics, g_ptr_array_unref);
    g_free(view->pass);
    g_array_unref(view->cases);
    pass_sums_free(view->sums);
    g_clear_pointer(&view->tree, g_array_unref);
    g_array_unref(view->failures);
    g_array_unref(view->unchecked);
    g_array_unref(view->uncompared);
    g_hash_table_unref(view->proven);
    g_string_chunk_free(view->texts);
    g_free(view);
}

static void add_remark(const ComparisonView *view, GArray *list, const CaseResult *result,
                       Remark remark)
{
    remark.pipeline = view_keep(view->texts, result->pipeline);
    remark.model = view_keep(view->texts, result->model);
    remark.pass = view_keep(view->texts, remark.pass);
    remark.check = view_keep(view->texts, remark.check);
    remark.message = view_keep(view->texts, remark.message);
    g_array_append_val(list, remark);
}

static void add_failures(const ComparisonView *view, const CaseResult *before,
                         const CaseResult *after)
{
    Remark failure = {.kind = case_status_name(after->status),
                      .pass = after->failed_pass,
                      .message = after->message,
                      .is_new = before && case_result_passes(before)};
    if (after->status != CASE_OK)
        add_remark(view, view->failures, after, failure);
    failure.kind = FINDING_KINDS[FINDING_FAILED_CHECK];
    FOR_EACH (const Check, check, after->checks) {
        failure.check = check->name;
        failure.message = check->message;
        if (check_has_failed(check))
            add_remark(view, view->failures, after, failure);
        else if (check_obstacle(check))
            add_remark(view, view->unchecked, after,
                       (Remark){.check = check->name, .message = check_obstacle(check)});
    }
}

/* Judges the one metric as a run would, and also where a run does not judge it at all. */
static GPtrArray *judge(ComparisonView *view, const CaseResult *before, const CaseResult *after,
                        GHashTable *configured)
{
    const Metric *metric = metric_find(view->metric);
    /* Stored repeats were not taken in turn, so they prove nothing of what load can move. */
    Criteria criteria = {.thresholds = configured,
                         .series_count = view->expected_cases * after->series->len,
                         .fewest_repeats = metric->is_steady ? REPEATS_FOR_ALARM : G_MAXUINT};
    double threshold = criteria_threshold(&criteria, after->counters, view->metric);
    view->is_judged |= threshold > 0;
    if (threshold <= 0)
        threshold = metric->threshold > 0 ? metric->threshold : FALLBACK_THRESHOLD;
    g_autoptr(GHashTable) thresholds = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(thresholds, (gpointer)view->metric, &threshold);
    criteria.thresholds = thresholds;
    return compare_metric(before, after, view->metric, &criteria);
}

/* Most revisions are measured once, which confirms nothing; a finding between the two does. */
static bool is_confirmed(const ComparisonView *view, const Change *change)
{
    if (change_is_confirmed(change) || !change_reaches_threshold(change))
        return change_is_confirmed(change);
    const GPtrArray *proofs = series_table_get(view->proven, key_of(change));
    for (guint i = 0; proofs && i < proofs->len; i++)
        if ((change_delta(proofs->pdata[i]) > 0) == (change_delta(change) > 0))
            return true;
    return false;
}

static void add_changes(ComparisonView *view, const char *machine, const GPtrArray *changes)
{
    g_autoptr(GArray) all = change_views_new();
    g_autoptr(GArray) shown = change_views_new();
    FOR_EACH (const Change, change, changes) {
        ChangeView one = change_view(change, is_confirmed(view, change));
        g_array_append_val(all, one);
        if (!view->pass || g_str_equal(change->pass, view->pass))
            g_array_append_val(shown, one);
    }
    view->compared++;
    pass_sums_add(view->sums, all);
    if (shown->len == 0)
        return;
    case_views_add(view->cases, shown, machine, view->texts);
    view->signs[g_array_index(shown, ChangeView, 0).sign]++;
    view->has_machines |= !g_str_equal(machine, g_array_index(view->cases, CaseView, 0).machine);
}

static void add_tree(ComparisonView *view, const CaseResult *before, const CaseResult *after)
{
    g_autoptr(GArray) tree = pass_tree(after, before, view->metric);
    FOR_EACH_VALUE (PassNode, node, tree)
        node->pass = view_keep(view->texts, node->pass);
    if (pass_tree_is_nested(tree) && metric_adds_up(view->metric))
        view->tree = g_steal_pointer(&tree);
}

static const char *why_uncompared(const CaseResult *before, const CaseResult *after,
                                  const char *metric)
{
    if (after->status != CASE_OK)
        return "the head has no figures";
    if (!before)
        return "the base was not measured under the same terms";
    if (before->status != CASE_OK)
        return "the base has no figures";
    return case_result_find(before, TOTAL, metric) ? NULL : "the base lacks this metric";
}

void comparison_view_add(ComparisonView *view, const char *machine, const CaseResult *before,
                         const CaseResult *after, GHashTable *thresholds)
{
    add_failures(view, before, after);
    if (after->status == CASE_OK && !(view->metric && case_result_find(after, TOTAL, view->metric)))
        return;
    const char *reason = why_uncompared(before, after, view->metric);
    g_autoptr(GPtrArray) changes = reason ? NULL : judge(view, before, after, thresholds);
    if (changes && view->expected_cases == 1 && !view->tree)
        add_tree(view, before, after);
    if (changes && changes->len > 0)
        add_changes(view, machine, changes);
    else if (view->base)
        add_remark(view, view->uncompared, after,
                   (Remark){.message = reason ? reason : "the figures are of different kinds"});
}

void comparison_view_leave_out(ComparisonView *view, const Uncompared *item)
{
    Remark told = {view_keep(view->texts, item->pipeline), view_keep(view->texts, item->model),
                   .message = view_keep(view->texts, item->reason)};
    FOR_EACH_VALUE (Remark, remark, view->uncompared) {
        if (remark->pipeline == told.pipeline && remark->model == told.model) {
            *remark = told;
            return;
        }
    }
    g_array_append_val(view->uncompared, told);
}
