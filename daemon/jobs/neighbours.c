#include "daemon/jobs/neighbours.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/costs.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/record.h"
#include "daemon/jobs/revision.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/revisions.h"
#include "schema/verdict.h"

/* Cases with the same neighbours. Either may be NOWHERE. */
typedef struct {
    Work *work;
    int before;
    int position;
    int after;
    GPtrArray *cases;
    GArray *judged;
} Group;

static void group_clear(gpointer group)
{
    g_ptr_array_unref(((Group *)group)->cases);
}

static void add_to_group(GArray *groups, Group like, Case *item)
{
    guint i = 0;
    while (i < groups->len && (g_array_index(groups, Group, i).before != like.before ||
                               g_array_index(groups, Group, i).after != like.after))
        i++;
    if (i == groups->len) {
        like.cases = g_ptr_array_new();
        g_array_append_val(groups, like);
    }
    g_ptr_array_add(g_array_index(groups, Group, i).cases, item);
}

/* The drift up to there goes on with it, also into new terms. */
static void add_judged(const Group *group, const Case *item, int position, const char *reason)
{
    g_auto(Judgement) last = store_judgement_until(group->work->store, CASE_KEY(item), position);
    Judged judged = {item, position, last.drift, reason ? g_intern_string(reason) : NULL};
    if (group->work->origin == ORIGIN_BRANCH)
        g_array_append_val(group->judged, judged);
}

/* The neighbour has been measured under the present terms, which drift then starts from. */
static void renew_judged(const Group *group, const Case *item, int position)
{
    g_auto(Judgement) last = store_judgement_until(group->work->store, CASE_KEY(item), position);
    if (last.position != position || last.terms != patch_mark(work_state(group->work, item)->terms))
        add_judged(group, item, position, last.position == position ? last.reason : NULL);
}

static void note(const Group *group, const Case *item, const char *reason)
{
    Work *work = group->work;
    if (group->position != work->head)
        return;
    work_state(work, item)->is_compared = !reason;
    if (reason)
        work_leave_out(work, item, "%s", reason);
}

static char *why_not(const Group *group, const Case *item)
{
    const Work *work = group->work;
    if (group->before == NOWHERE)
        return g_strdup(NO_EARLIER_RESULT);
    const char *hash = branch_hash(work->branch, group->before);
    const CaseResult *result = results_first(work, hash, item);
    if (work_build_failure(work, hash))
        return g_strdup_printf("the earlier revision " SHORT_HASH " cannot be built: %s", hash,
                               work_build_failure(work, hash));
    if (result->status == CASE_OK)
        return g_strdup_printf(
            "its output is empty at " SHORT_HASH,
            result_is_empty(result) ? hash : branch_hash(work->branch, group->position));
    g_autofree char *failure = case_result_failure(result);
    return g_strdup_printf("the earlier revision " SHORT_HASH " cannot %s it: %s", hash,
                           result->status == CASE_UNMEASURED ? "be measured on" : "compile",
                           failure);
}

/* An output that went empty is no new level to compare with, unless that was accepted. */
static bool is_fit_to_start_from(const Group *group, const Case *item)
{
    const Work *work = group->work;
    const char *hash = branch_hash(work->branch, group->position);
    const CaseResult *before =
        group->before == NOWHERE
            ? NULL
            : results_figures(work, branch_hash(work->branch, group->before), item);
    if (!before || !result_is_empty(results_figures(work, hash, item)))
        return true;
    g_autoptr(GPtrArray) debts = work_debts(work, item, group->position);
    FOR_EACH (const Debt, debt, debts)
        if (g_strcmp0(debt->cause->check, OUTPUT_CHECK) == 0)
            return debt->cause->state == FINDING_ACCEPTED;
    return false;
}

/* What has happened since a crash ended can be compared, if not what came before. Where the earlier
 * output is empty, the one before it may do. */
static bool compare_what_is_left(const Group *group, Case *item, GError **error)
{
    Work *work = group->work;
    Range range = {work->branch, NOWHERE, group->position};
    const CaseResult *before =
        results_figures(work, branch_hash(work->branch, group->before), item);
    if (before && result_is_empty(before))
        range.low = work_judged_before(work, item, group->before);
    g_autoptr(GPtrArray) own = work_evidence(work, item, group->position - 1);
    FOR_EACH (const Evidence, evidence, own)
        if (evidence->is_end && evidence->kind == FINDING_CRASH &&
            evidence->position > group->before)
            range.low = evidence->position;
    g_autoptr(GPtrArray) only = only_case(item);
    return range.low == NOWHERE || revision_compare(work, range, only, NULL, error);
}

/* What has happened since the first revision that builds can be compared, if not what came before.
 */
static bool compare_since_build(const Group *group, GError **error)
{
    Work *work = group->work;
    Range range = {work->branch, group->position, group->position};
    for (int broken = group->before; broken + 1 < range.low;) {
        int middle = (broken + range.low) / 2;
        const char *hash = branch_hash(work->branch, middle);
        if (hash && !work_build(work, hash, error))
            return false;
        if (hash && !work_build_failure(work, hash))
            range.low = middle;
        else
            broken = middle;
    }
    return range.low == range.high || revision_compare(work, range, group->cases, NULL, error);
}

/* A revision that fails to build gets a second chance in the next job, and is then let go. */
static bool compare_before(const Group *group, GPtrArray *compared, GError **error)
{
    Work *work = group->work;
    Range range = {work->branch, group->before, group->position};
    const char *hash = range_good(range);
    bool was_broken = work->origin == ORIGIN_BRANCH &&
                      store_build_is_broken(work->store, hash, work->executor->recipe);
    if (was_broken && !work_build_failure(work, hash) && !work_rebuild(work, hash, error))
        return false;
    if (was_broken && work_build_failure(work, hash))
        return compare_since_build(group, error);
    if (!revision_compare(work, range, group->cases, compared, error))
        return false;
    g_autofree char *cause =
        g_strconcat("cannot build the earlier revision: ", work_build_failure(work, hash), NULL);
    FOR_EACH (const Case, item, group->cases)
        if (!results_first(work, hash, item))
            work_give_up(work, item, hash, cause);
    return compared->len == 0 || work->origin != ORIGIN_BRANCH ||
           record_covered(work, range, error);
}

/* The case's own earlier revision gets a second chance too, where the machine may be to blame. */
static bool gets_second_chance(const Group *group, const Case *item)
{
    Work *work = group->work;
    const char *hash = branch_hash(work->branch, group->before);
    const CaseResult *result = results_first(work, hash, item);
    if (!result || (result->status != CASE_UNMEASURED && result->status != CASE_TIMED_OUT) ||
        work->origin != ORIGIN_BRANCH ||
        work_judged_before(work, item, group->position) != group->before)
        return false;
    return work_is_first_try(work, item, hash);
}

/* A case that was compared with a neighbour is judged here and at that neighbour. One that was not
 * gets a reason, and at the head it is judged all the same, so that the next night starts there. */
static bool conclude_case(const Group *group, Case *item, bool compared_before, bool compared_after,
                          GError **error)
{
    Work *work = group->work;
    g_autofree char *reason = compared_before || (compared_after && group->before == NOWHERE)
                                  ? NULL
                                  : why_not(group, item);
    if (reason && group->before != NOWHERE && gets_second_chance(group, item))
        work_give_up(work, item, branch_hash(work->branch, group->before), reason);
    else if (reason && group->before != NOWHERE && !compare_what_is_left(group, item, error))
        return false;
    if (work_state(work, item)->is_troubled)
        return true;
    note(group, item, reason);
    if (compared_before)
        renew_judged(group, item, group->before);
    if (compared_before && compared_after)
        costs_retire(work, (Range){work->branch, group->before, group->after}, item);
    if (compared_after)
        add_judged(group, item, group->after, NULL);
    bool starts_anew = group->position == work->head && is_fit_to_start_from(group, item);
    if (!reason || starts_anew)
        add_judged(group, item, group->position,
                   group->before == NOWHERE && compared_after ? NO_EARLIER_RESULT : reason);
    return true;
}

static bool compare_group(const Group *group, GError **error)
{
    Work *work = group->work;
    g_autoptr(GPtrArray) compared_before = g_ptr_array_new();
    g_autoptr(GPtrArray) compared_after = g_ptr_array_new();
    if (group->before != NOWHERE && !compare_before(group, compared_before, error))
        return false;
    Range later = {work->branch, group->position, group->after};
    if (group->after != NOWHERE &&
        !(revision_compare(work, later, group->cases, compared_after, error) &&
          (work->origin != ORIGIN_BRANCH || record_covered(work, later, error))))
        return false;
    FOR_EACH (Case, item, group->cases)
        if (!work_state(work, item)->is_troubled &&
            !conclude_case(group, item, g_ptr_array_find(compared_before, item, NULL),
                           g_ptr_array_find(compared_after, item, NULL), error))
            return false;
    return true;
}

/* A verdict that is asked for again is the same. */
static void repeat_verdict(const Group *group, const Case *item)
{
    g_auto(Judgement) own =
        store_judgement_until(group->work->store, CASE_KEY(item), group->position);
    bool is_stored = group->work->origin == ORIGIN_BRANCH && own.position == group->position;
    note(group, item, is_stored ? own.reason : NULL);
    renew_judged(group, item, group->position);
}

/* An output that is back is compared with the one from before it went, though that was accepted. */
static int earlier_of(const Work *work, const Case *item, int position)
{
    int earlier = work_earlier(work, item, position);
    g_autoptr(GPtrArray) own = work_evidence(work, item, position);
    int back_at = NOWHERE;
    for (guint i = own->len; i-- > 0;) {
        const Evidence *evidence = own->pdata[i];
        int good = branch_position(work->branch, evidence->good);
        if (evidence_is_step(evidence) && evidence->position == earlier)
            break;
        if (!failure_is_lost_output(failure_of(evidence)))
            continue;
        if (!evidence->is_end && evidence->position <= earlier && earlier < back_at &&
            good != NOWHERE) {
            int judged = work_judged_before(work, item, good + 1);
            earlier = judged == NOWHERE ? good : judged;
        }
        back_at = evidence->is_end ? evidence->position : NOWHERE;
    }
    return earlier;
}

bool neighbours_compare(Work *work, int position, const GPtrArray *cases, GArray *judged,
                        GError **error)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_array_set_clear_func(groups, group_clear);
    FOR_EACH (Case, item, cases) {
        if (!results_figures(work, branch_hash(work->branch, position), item) ||
            work_state(work, item)->is_troubled)
            continue;
        Group group = {work,     earlier_of(work, item, position),
                       position, work_judged_after(work, item, position),
                       NULL,     judged};
        if (work_judged_before(work, item, position + 1) == position)
            repeat_verdict(&group, item);
        else
            add_to_group(groups, group, item);
    }
    for (guint i = 0; i < groups->len; i++)
        if (!compare_group(&g_array_index(groups, Group, i), error))
            return false;
    return true;
}
