#include "daemon/jobs/gate.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/fix.h"
#include "daemon/jobs/record.h"
#include "daemon/jobs/reverts.h"
#include "daemon/jobs/revision.h"
#include "daemon/jobs/verdict.h"
#include "schema/each.h"

/* An earlier job's evidence stands, so that a retry stays red even where noise would let it pass.
 * That under other terms goes, and so does a broken build, which this job sees for itself. */
static void retire_outdated(Work *work)
{
    FOR_EACH (const Case, item, work->cases) {
        g_autoptr(GPtrArray) own = work_evidence(work, item, work->head);
        FOR_EACH (Evidence, evidence, own)
            if (g_strcmp0(evidence->terms, work_state(work, item)->terms) != 0)
                work_retire(work, evidence);
    }
    g_autoptr(GPtrArray) of_build = work_evidence(work, NULL, work->head);
    FOR_EACH (Evidence, evidence, of_build)
        work_retire(work, evidence);
}

static bool judge(Work *work, FindingOrigin origin, const Branch *own, int floor, GError **error)
{
    work->origin = origin;
    work->branch = own;
    work->floor = floor;
    work_start_head(work, branch_tip(own));
    g_autoptr(GError) problem = NULL;
    if (record_evidence(work, NULL, &problem) &&
        results_take_first(work, work->job->head, work->cases, &problem)) {
        retire_outdated(work);
        if (revision_judge(work, work->head, work->cases, &problem) && origin == ORIGIN_SIDE)
            reverts_judge(work, &problem);
        if (!problem && work->job->finding)
            fix_judge(work, &problem);
    }
    return verdict_close(work, true, g_steal_pointer(&problem), error);
}

bool gate_compare(Work *work, GError **error)
{
    g_autoptr(Branch) ends = branch_of_ends(work->history, work->job->base, work->job->head);
    return judge(work, ORIGIN_COMPARISON, ends, 0, error);
}

bool gate_run_side(Work *work, const Branch *branch, GError **error)
{
    g_autoptr(Branch) own =
        branch_new(work->history->first_parents(work->history, work->job->head, NULL));
    int fork = branch_tip(own);
    while (fork >= 0 && branch_position(branch, branch_hash(own, fork)) == NOWHERE)
        fork--;
    if (fork < 0)
        return fail(error, ERROR_INPUT, SHORT_HASH " shares no history with the branch %s",
                    work->job->head, work->config->branch);
    return judge(work, ORIGIN_SIDE, own, fork, error);
}
