#include "daemon/findings/apply.h"

#include "probes/process/supervise.h"
#include "reports/judge/reconcile.h"
#include "schema/each.h"
#include "schema/store/decisions.h"
#include "schema/store/evidence.h"
#include "schema/store/findings.h"
#include "schema/store/patches.h"
#include "schema/store/revisions.h"

static void facts_clear(Facts *facts)
{
    g_ptr_array_unref(facts->evidence);
    g_ptr_array_unref(facts->findings);
    g_hash_table_unref(facts->departed);
    g_hash_table_unref(facts->patches);
    g_ptr_array_unref(facts->decisions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Facts, facts_clear)

static void add_finding(Store *store, Facts *facts, gint64 id)
{
    Finding *finding = store_finding(store, id);
    if (!finding)
        return;
    g_ptr_array_add(facts->findings, finding);
    if (finding->origin == ORIGIN_BRANCH && !store_revision_is_placed(store, finding->bad))
        g_hash_table_add(facts->departed, finding->bad);
}

static void read_side(Store *store, const Scope *scope, Facts *facts)
{
    facts->evidence = store_side_evidence(store, scope->origin, scope->hashes, scope->good);
    FindingFilter filter = {scope->hashes, scope->origin, .last_origin = scope->origin};
    g_autoptr(GPtrArray) near = store_findings(store, &filter, WHOLE_LIST);
    FOR_EACH (const Finding, finding, near)
        if (g_strv_contains(scope->hashes, finding->bad) &&
            (!scope->good || g_strcmp0(finding->good, scope->good) == 0))
            add_finding(store, facts, finding->id);
}

static void read_scope(Store *store, const Scope *scope, Facts *facts)
{
    if (scope->hashes) {
        read_side(store, scope, facts);
    } else if (scope->finding) {
        facts->evidence = store_finding_evidence(store, scope->finding);
        add_finding(store, facts, scope->finding);
    } else {
        facts->evidence = evidence_list_new();
        g_autoptr(GArray) ids = store_unsettled(store, scope->origin, facts->evidence);
        for (guint i = 0; i < ids->len; i++)
            add_finding(store, facts, g_array_index(ids, gint64, i));
    }
}

static void read_patches(Store *store, Facts *facts)
{
    FOR_EACH (const Evidence, evidence, facts->evidence)
        store_read_patch(store, evidence->good, evidence->bad, facts->patches);
    FOR_EACH (const Finding, finding, facts->findings)
        store_read_patch(store, finding->good, finding->bad, facts->patches);
    FOR_EACH (const Decision, decision, facts->decisions) {
        store_read_patch(store, decision->finding->good, decision->finding->bad, facts->patches);
        FOR_EACH (const Finding, user, decision->uses)
            store_read_patch(store, user->good, user->bad, facts->patches);
    }
}

/* Yields whether there is anything new to say of the finding. */
static bool apply(Store *store, const Conclusion *conclusion)
{
    Finding *finding = conclusion->finding;
    const Finding *known = conclusion->known;
    bool is_news = !known || known->state != finding->state;
    bool has_changed_evidence = false;
    FOR_EACH (const Evidence, evidence, conclusion->evidence) {
        is_news |= evidence->finding != finding->id;
        has_changed_evidence |= evidence->is_new;
    }
    if (is_news || has_changed_evidence || known->series->len != finding->series->len ||
        known->unfinished != finding->unfinished ||
        g_strcmp0(known->reason, finding->reason) != 0 ||
        g_strcmp0(known->fixed_at, finding->fixed_at) != 0)
        store_save_finding(store, finding);
    store_settle_finding(store, finding->id, conclusion->settled_at,
                         conclusion->acceptance ? conclusion->acceptance->id : 0);
    FOR_EACH (Evidence, evidence, conclusion->evidence)
        if (evidence->finding != finding->id)
            store_link_evidence(store, evidence, finding->id);
    return is_news;
}

GPtrArray *findings_reconcile(Store *store, const Scope *scope)
{
    g_auto(Facts) facts = {.findings = findings_new(),
                           .departed = g_hash_table_new(g_str_hash, g_str_equal),
                           .patches = patch_table_new(),
                           .decisions = store_decisions(store)};
    read_scope(store, scope, &facts);
    if (scope->origin != ORIGIN_IMPORT)
        read_patches(store, &facts);
    g_autoptr(GPtrArray) conclusions = reconcile(&facts);
    GPtrArray *changed = findings_new();
    FOR_EACH (const Conclusion, conclusion, conclusions)
        if (apply(store, conclusion))
            g_ptr_array_add(changed, finding_copy(conclusion->finding));
    store_age_evidence(store, scope->origin);
    return changed;
}

/* A change that was judged off the branch may be on it by now. */
void findings_decide(Store *store, const Finding *finding, const char *reason)
{
    store_add_decision(store, finding->id, reason);
    bool is_aside = finding->origin == ORIGIN_SIDE || finding->origin == ORIGIN_COMPARISON;
    g_ptr_array_unref(findings_reconcile(
        store, &(Scope){finding->origin, .finding = is_aside ? finding->id : 0}));
    if (is_aside)
        g_ptr_array_unref(findings_reconcile(store, &(Scope){.origin = ORIGIN_BRANCH}));
}

bool findings_list_commits(Store *store, History *history, GError **error)
{
    g_autoptr(GPtrArray) findings = store_findings_without_commits(store);
    FOR_EACH (const Finding, finding, findings) {
        bool are_commits = history && revision_is_hash(finding->bad) &&
                           (!finding->good || revision_is_hash(finding->good));
        g_autoptr(GPtrArray) commits = are_commits
                                           ? history->between(history, finding->good, finding->bad)
                                           : g_ptr_array_new();
        if (!supervise_may_go_on(error))
            return false;
        store_begin(store);
        store_set_finding_revisions(store, finding, commits);
        store_end(store);
    }
    return store_check(store, error);
}
