#include "daemon/jobs/verdict.h"

#include "daemon/alerts/announce.h"
#include "daemon/bisect/evidence.h"
#include "daemon/jobs/locate.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/findings.h"
#include "schema/store/jobs.h"

enum {
    LISTED_REASONS = 10
};

/* Yields whether any is open. One on a commit that has left counts until it is judged again. */
static bool tie_findings(Work *work)
{
    Store *store = work->store;
    g_autoptr(GHashTable) tied = g_hash_table_new(g_int64_hash, g_int64_equal);
    bool any_is_open = false;
    FOR_EACH (const Evidence, evidence, work->known)
        if (!evidence->is_end && evidence->position > work->head)
            store_remove_job_finding(store, work->job->id, &(Finding){.id = evidence->finding});
    FOR_EACH (Evidence, evidence, work->known) {
        bool is_open = evidence->state == FINDING_OPEN;
        if (!evidence->is_end && evidence->finding && evidence->position <= work->head &&
            (is_open || work->origin != ORIGIN_BRANCH) && work_concerns(work, evidence) &&
            g_hash_table_add(tied, &evidence->finding)) {
            store_add_job_finding(store, work->job->id, &(Finding){.id = evidence->finding});
            any_is_open |= is_open;
        }
    }
    return any_is_open;
}

static bool seems_slower(const Evidence *evidence)
{
    FOR_EACH (const Change, row, evidence->changes)
        if (row->threshold > 0 && metric_loss(row->metric, change_delta(row)) >= row->threshold)
            return true;
    return false;
}

/* A change that is not bisected to the end, or too noisy to confirm, may hide a slowdown. */
static void note_doubts(Work *work, const Case *item)
{
    g_autoptr(GPtrArray) own = work_evidence(work, item, work->head);
    FOR_EACH (const Evidence, evidence, own) {
        if (evidence->unfinished && evidence_is_step(evidence) && evidence->state != FINDING_OPEN)
            work_leave_out(work, item,
                           "a change in " SHORT_HASH ".." SHORT_HASH
                           " is not bisected yet, and may hide a slowdown",
                           evidence->good, evidence->bad);
        if (evidence->kind == FINDING_UNSTABLE && evidence->position == work->head &&
            seems_slower(evidence))
            work_leave_out(work, item, "it seems slower, but is too noisy to tell in %d repeats",
                           item->config->max_repeats);
    }
}

static Verdict *make_verdict(Work *work)
{
    Verdict *verdict = verdict_new();
    verdict->fix = (Fix){work->fix.finding, g_strdup(work->fix.remainder)};
    FOR_EACH (const Case, item, work->cases) {
        const CaseState *state = work_state(work, item);
        note_doubts(work, item);
        verdict->compared += state->is_compared;
        if (state->reason || !state->is_compared)
            verdict_leave_out(verdict, item->pipeline, item->model,
                              state->reason ? state->reason : "the job ended before it was judged");
    }
    return verdict;
}

static bool fail_uncompared(const Verdict *verdict, GError **error)
{
    g_autoptr(GString) text = g_string_new("no case could be compared:");
    for (guint i = 0; i < MIN(verdict->uncompared->len, LISTED_REASONS); i++) {
        const Uncompared *item = verdict->uncompared->pdata[i];
        g_string_append_printf(text, "\n%s on %s: %s", item->pipeline, item->model, item->reason);
    }
    return fail(error, ERROR_INFRASTRUCTURE, "%s", text->str);
}

bool verdict_close(Work *work, bool has_head, GError *problem, GError **error)
{
    g_autoptr(GError) own = problem;
    bool goes_on_later = own && (work->has_fallen_back || error_is(own, ERROR_INTERRUPTED) ||
                                 !supervise_may_go_on(NULL));
    if (goes_on_later || error_is(own, ERROR_INPUT)) {
        g_propagate_error(error, g_steal_pointer(&own));
        return false;
    }
    Store *store = work->store;
    g_autoptr(Verdict) verdict = make_verdict(work);
    bool had_earlier = has_head && work_earlier(work, NULL, work->head) != NOWHERE;
    store_roll_back(store);
    locate_slowdowns(work);
    if (!supervise_may_go_on(error))
        return false;
    store_begin(store);
    bool is_red = has_head && tie_findings(work);
    if (has_head)
        store_set_verdict(store, work->job->id, verdict);
    if (work->origin == ORIGIN_BRANCH)
        announce_findings(work->config, store);
    if (!store_commit(store, own ? NULL : error) && !own)
        return false;

    if (own) {
        g_propagate_error(error, g_steal_pointer(&own));
        return false;
    }
    if (work->trouble->len > 0)
        return fail(error, ERROR_INFRASTRUCTURE, "some cases have no verdict:%s",
                    work->trouble->str);
    /* The fix of a crash has nothing to be compared with. */
    bool is_fix = work->fix.finding && !work->fix.remainder;
    return verdict->compared > 0 || !had_earlier || is_red || is_fix ||
           fail_uncompared(verdict, error);
}
