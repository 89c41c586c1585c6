#include "daemon/work/costs.h"

#include "daemon/work/confirm.h"
#include "daemon/work/explain.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/findings.h"

#include <math.h>

static bool visit(Work *work, const char *hash, const GPtrArray *cases, GError **error)
{
    const Build *build = work_build(work, hash, error);
    return build && (build->failure || work_repeat(work, hash, cases, 2, error));
}

static bool is_usable(Work *work, const char *hash, const Case *item)
{
    const CaseResult *repeats = work_repeats(work, hash, item);
    return !work_build_failure(work, hash) && (!repeats || case_result_passes(repeats));
}

/* Sets `*differ` to false when the artifacts are identical: those cannot regress. */
static bool compare_artifacts(Work *work, Range range, bool *differ, GError **error)
{
    const Build *before = work_build(work, range.good, error);
    const Build *after = before ? work_build(work, range.bad, error) : NULL;
    *differ = after && (before->failure || g_strcmp0(before->digest, after->digest) != 0);
    return after;
}

static bool has_moved(const GPtrArray *changes)
{
    return changes_any(changes, DIRECTION_SLOWER) || changes_any(changes, DIRECTION_FASTER);
}

static bool conclude(const Question *question G_GNUC_UNUSED, Work *work, Range range,
                     const GPtrArray *cases, GError **error)
{
    if (!confirm_settle(work, range.good, range.bad, cases, RIGOUR_ALARM, error))
        return false;
    bool any_moved = false;
    FOR_EACH (const Case, item, cases) {
        g_autoptr(GPtrArray) changes =
            confirm_changes(work, range.good, range.bad, item, RIGOUR_ALARM);
        any_moved |= has_moved(changes);
    }
    bool differ = true;
    if (any_moved && !(confirm_builds(work, range.good, range.bad, error) &&
                       compare_artifacts(work, range, &differ, error) &&
                       confirm_settle(work, range.good, range.bad, cases, RIGOUR_ALARM, error)))
        return false;

    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    FOR_EACH (const Case, item, cases) {
        g_autoptr(GPtrArray) changes =
            confirm_changes(work, range.good, range.bad, item, RIGOUR_ALARM);
        if (differ)
            changes_conclude(changes, range.good, range.bad, findings);
    }
    bool goes_on = true;
    FOR_EACH (Finding, finding, findings) {
        if (finding->kind == FINDING_SLOWDOWN)
            goes_on = goes_on && explain_slowdown(work, range, cases, finding, error);
        finding->proven = range.proven && finding->kind != FINDING_UNSTABLE;
        finding->unfinished = range.unfinished && finding->kind != FINDING_UNSTABLE;
        work_add_finding(work, finding);
    }
    return goes_on;
}

/* An improvement is worth the builds of a bisection only when it may be a fix. */
static bool may_be_a_fix(const GPtrArray *debtors, const GPtrArray *changes)
{
    FOR_EACH (const Change, row, changes) {
        if (row->direction != DIRECTION_FASTER)
            continue;
        FOR_EACH (const Finding, finding, debtors) {
            const Change *debt = finding_row(finding, row, row->pass);
            if (debt && debt->leads && finding->state <= FINDING_ACCEPTED)
                return true;
        }
    }
    return false;
}

static bool narrow(const Question *question, Work *work, Range range, const GPtrArray *cases,
                   GPtrArray *open, GError **error)
{
    bool differ;
    if (!compare_artifacts(work, range, &differ, error))
        return false;
    if (!differ)
        return true;
    if (!confirm_settle(work, range.good, range.bad, cases, RIGOUR_GUIDE, error))
        return false;
    g_autoptr(GPtrArray) harmless = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GPtrArray) changes =
            confirm_changes(work, range.good, range.bad, item, RIGOUR_GUIDE);
        if (changes_any(changes, DIRECTION_SLOWER) || may_be_a_fix(question->data, changes) ||
            may_be_a_fix(work->found, changes))
            g_ptr_array_add(open, item);
        else if (changes_is_suspect(changes) || changes_any(changes, DIRECTION_UNDECIDED))
            g_ptr_array_add(harmless, item);
    }
    return harmless->len == 0 || conclude(question, work, range, harmless, error);
}

static char *suspect_pass(Work *work, Range range, const Case *item)
{
    g_autoptr(GPtrArray) changes = confirm_changes(work, range.good, range.bad, item, RIGOUR_GUIDE);
    Direction wanted = changes_any(changes, DIRECTION_SLOWER) ? DIRECTION_SLOWER : DIRECTION_FASTER;
    const Change *largest = NULL;
    FOR_EACH (const Change, row, changes)
        if (*row->pass && row->direction == wanted &&
            (!largest || ABS(change_share(row)) > ABS(change_share(largest))))
            largest = row;
    return largest ? g_strdup(largest->pass) : NULL;
}

/* Two runs never take the very same time, unless one is the other remembered. */
static bool share_a_run(const CaseResult *before, const CaseResult *after)
{
    const Series *old = case_result_find(before, TOTAL, RUN_PREFIX WALL_TIME);
    const Series *new = case_result_find(after, TOTAL, RUN_PREFIX WALL_TIME);
    return old && new && fabs(series_mean(old) - series_mean(new)) < 1e-12;
}

static bool search_suspects(Work *work, Span span, const GPtrArray *suspects, GError **error)
{
    /* Builds are dear, so the whole range is confirmed before the first. */
    Range whole = {.good = span.hashes[0], .bad = span.hashes[span.length]};
    bool differ;
    if (!compare_artifacts(work, whole, &differ, error) ||
        (differ && !confirm_settle(work, whole.good, whole.bad, suspects, RIGOUR_ALARM, error)))
        return false;
    g_autoptr(GPtrArray) slowdowns = store_findings(work->store, &(FindingFilter){0}, WHOLE_LIST);
    Question question = {visit, is_usable, narrow, suspect_pass, conclude, slowdowns};
    return search_span(work, &question, span, suspects, error);
}

bool costs_judge(Work *work, Span span, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        Criteria criteria = confirm_criteria(work, item, RIGOUR_GUIDE);
        const CaseResult *before = work_result(work, span.hashes[0], item);
        const CaseResult *after = work_result(work, span.hashes[span.length], item);
        g_autoptr(GPtrArray) changes = compare_results(before, after, &criteria);
        item->has_same_output = share_a_run(before, after);
        if (changes_is_suspect(changes) && pipeline_mentions(&item->config->pipeline, "{build}"))
            g_ptr_array_add(suspects, item);
    }
    bool is_done = suspects->len == 0 || search_suspects(work, span, suspects, error);
    FOR_EACH (Case, item, cases)
        item->has_same_output = false;
    return is_done;
}
