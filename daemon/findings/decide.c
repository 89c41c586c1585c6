#include "daemon/findings/decide.h"

#include "probes/process/supervise.h"
#include "reports/judge/acceptance.h"
#include "schema/base/each.h"
#include "schema/store/decisions.h"
#include "schema/store/patches.h"
#include "schema/store/revisions.h"
#include "schema/store/told.h"

typedef struct {
    Store *store;
    GHashTable *patches;
} Kept;

static const Patch *kept_patch(gpointer data, const char *good, const char *bad)
{
    const Kept *kept = data;
    store_read_patch(kept->store, good, bad, kept->patches);
    return patch_table_get(kept->patches, good, bad);
}

/* The change may be on the branch by now, under another finding. */
void findings_decide(Store *store, const Finding *finding, const char *reason)
{
    store_add_decision(store, finding->id, reason);
    g_autoptr(GPtrArray) decisions = store_decisions(store);
    g_autoptr(GPtrArray) all = finding->origin == ORIGIN_IMPORT
                                   ? told_list_new()
                                   : store_all_told(store, &(FindingFilter){0});
    g_autoptr(GPtrArray) landed = g_ptr_array_new();
    FOR_EACH (Told, told, all)
        if (store_revision_is_placed(store, told->finding->bad))
            g_ptr_array_add(landed, told);
    if (finding->origin != ORIGIN_BRANCH)
        g_ptr_array_add(all, store_told(store, finding->id));
    g_autoptr(GHashTable) patches = patch_table_new();
    Commits commits = {.patch = kept_patch, .data = &(Kept){store, patches}};
    FOR_EACH (Told, told, all) {
        FindingState before = told->finding->state;
        if (told_stands(told))
            acceptance_apply(&(Acceptances){decisions, landed, &commits}, told);
        if (told->finding->state != before)
            store_save_told(store, told);
    }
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
