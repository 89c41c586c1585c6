#include "daemon/jobs/record.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/repeats.h"
#include "daemon/findings/apply.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/store/evidence.h"
#include "schema/store/findings.h"
#include "schema/store/patches.h"
#include "schema/store/revisions.h"
#include "schema/store/steps.h"

/* By its patch a change is known again under another hash. */
static void keep_patch(Work *work, const Evidence *evidence, GHashTable *seen)
{
    if ((!evidence_has_culprit(evidence) && evidence->kind != FINDING_IMPROVEMENT) ||
        !g_hash_table_add(seen, g_strconcat(evidence->bad, evidence->good, NULL)))
        return;
    g_autoptr(Patch) patch = store_patch(work->store, evidence->good, evidence->bad);
    if (patch)
        return;
    patch = work->history->patch(work->history, evidence->good, evidence->bad);
    g_autoptr(GPtrArray) facts = work->history->between(work->history, NULL, evidence->bad);
    FOR_EACH (const Revision, revision, facts)
        store_describe_revision(work->store, revision);
    if (patch)
        store_set_patch(work->store, evidence->good, evidence->bad, patch);
}

static void keep_patches(Work *work)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Evidence, evidence, work->found)
        keep_patch(work, evidence, seen);
    /* Git may have failed to give it before, and an earlier release kept none. */
    FOR_EACH (const Evidence, evidence, work->known)
        if (evidence_stands(evidence))
            keep_patch(work, evidence, seen);
}

void record_judged(Work *work, const Judged *judged)
{
    const char *hash = branch_hash(work->branch, judged->position);
    Judgement judgement = {.terms = patch_mark(work_state(work, judged->item)->terms),
                           .drift = judged->drift,
                           .reason = (char *)judged->reason};
    store_mark_judged(work->store, hash);
    store_judge(work->store, CASE_KEY(judged->item), judged->item->id, hash, &judgement);
}

static void store_evidence(Work *work)
{
    FOR_EACH (Evidence, evidence, work->found)
        if (!g_ptr_array_find(work->retired, evidence, NULL))
            store_add_evidence(work->store, evidence);
    FOR_EACH (const Evidence, evidence, work->retired)
        store_retire_evidence(work->store, evidence);
}

static void store_details(Work *work, const Finding *finding)
{
    FOR_EACH (Finding, details, work->details) {
        if (details->kind != finding->kind || g_strcmp0(details->good, finding->good) != 0 ||
            !g_str_equal(details->bad, finding->bad))
            continue;
        details->id = finding->id;
        store_add_steps(work->store, details);
        store_set_contributors(work->store, details);
    }
}

/* Off the branch, the revisions after the floor. */
static GStrv own_hashes(const Work *work)
{
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (int position = work->floor + 1; position <= branch_tip(work->branch); position++)
        if (branch_hash(work->branch, position))
            g_strv_builder_add(hashes, branch_hash(work->branch, position));
    return g_strv_builder_end(hashes);
}

bool record_evidence(Work *work, const GArray *judged, GError **error)
{
    Store *store = work->store;
    g_auto(GStrv) hashes = work->origin == ORIGIN_BRANCH ? NULL : own_hashes(work);
    Scope scope = {.origin = work->origin,
                   .hashes = (const char *const *)hashes,
                   .good = work->origin == ORIGIN_COMPARISON ? work->job->base : NULL};
    keep_patches(work);
    if (!supervise_may_go_on(error))
        return false;

    store_begin(store);
    repeats_store(work);
    store_evidence(work);
    for (guint i = 0; judged && i < judged->len; i++)
        record_judged(work, &g_array_index(judged, Judged, i));
    /* Off the branch an acceptance may have come since, for the same change elsewhere. */
    bool has_news = hashes || store_has_new_evidence(store, work->origin);
    g_autoptr(GPtrArray) changed = has_news ? findings_reconcile(store, &scope) : findings_new();
    FOR_EACH (const Finding, finding, changed) {
        store_details(work, finding);
        store_add_job_finding(store, work->job->id, finding);
    }
    if (!store_commit(store, error) || !findings_list_commits(store, work->history, error))
        return false;

    if (has_news || work->known->len == 0)
        work_know(work, hashes ? store_side_evidence(store, scope.origin, scope.hashes, scope.good)
                               : store_branch_evidence(store));
    return store_check(store, error);
}

bool record_covered(Work *work, Range range, GError **error)
{
    g_autoptr(GPtrArray) commits =
        work->history->between(work->history, range_good(range), range_bad(range));
    store_begin(work->store);
    FOR_EACH (const Revision, revision, commits) {
        store_describe_revision(work->store, revision);
        store_cover_revision(work->store, revision->hash);
    }
    return store_commit(work->store, error);
}
