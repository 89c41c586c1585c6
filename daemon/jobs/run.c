/* A nightly run, from top to bottom:
 *
 *   1. Renamed cases take over their past (carry.c). A command then goes on with unfinished
 *      bisections (resume.c), and a range has its earlier revisions judged as heads, oldest first.
 *   2. The head is measured, open slowdowns are carried into new terms (carry.c), and the head
 *      is compared with each case's last judged revision. What differs is confirmed and bisected,
 *      and becomes evidence (revision.c).
 *   3. Commits that may have undone a culprit in between are judged too (reverts.c).
 *   4. Costs that have come back by small steps, or crept up by them, become evidence (recovery.c,
 *      drift.c).
 *   5. The verdict is stored, and people are told what is new (verdict.c).
 *
 * Each step records its evidence, and the findings follow from that (record.c). */
#include "daemon/jobs/run.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/jobs/carry.h"
#include "daemon/jobs/drift.h"
#include "daemon/jobs/record.h"
#include "daemon/jobs/recovery.h"
#include "daemon/jobs/resume.h"
#include "daemon/jobs/reverts.h"
#include "daemon/jobs/revision.h"
#include "daemon/jobs/verdict.h"
#include "schema/each.h"

static bool judge_head(Work *work, int position, GError **error)
{
    work_start_head(work, position);
    store_begin(work->store);
    branch_place(work->branch, work->store, position);
    return store_commit(work->store, error) &&
           results_take_first(work, branch_hash(work->branch, position), work->cases, error) &&
           carry_findings(work, error) && revision_judge(work, position, work->cases, error) &&
           resume_overlapping(work, error) && reverts_judge(work, error) &&
           revision_judge_hidden(work, position, work->cases, error) &&
           resume_overlapping(work, error) && recovery_judge(work, error) &&
           drift_judge(work, error);
}

static bool fill_in(Work *work, int head, GError **error)
{
    int first = branch_position(work->branch, work->job->base);
    if (first == NOWHERE || head < first)
        return fail(error, ERROR_INPUT,
                    "a range has to run forwards along the first parents of the branch %s",
                    work->config->branch);
    for (int position = first; position < head; position += MAX(work->job->every, 1))
        if (branch_hash(work->branch, position) && !judge_head(work, position, error))
            return false;
    return true;
}

/* An unfinished range could not be told from the findings that it holds. */
static bool has_departed_findings(const Work *work)
{
    FOR_EACH (const Evidence, evidence, work->known)
        if (evidence->position == NOWHERE && evidence_has_culprit(evidence) &&
            evidence_stands(evidence) && !evidence->is_dormant && work_concerns(work, evidence))
            return true;
    return false;
}

static bool open_branch(Work *work, const Branch *branch, GError **error)
{
    work->origin = ORIGIN_BRANCH;
    work->branch = branch;
    if (!carry_names(work, error) || !record_evidence(work, NULL, error))
        return false;
    work->has_no_budget = has_departed_findings(work);
    return true;
}

static bool run(Work *work, GError **error)
{
    const Job *job = work->job;
    int head = branch_position(work->branch, job->head);
    /* With no daemon to follow up, each command takes an unfinished bisection further. */
    bool resumes = job->source == SOURCE_COMMAND && !*job->pipelines;
    return (!resumes || resume_all(work, error)) && (!job->base || fill_in(work, head, error)) &&
           judge_head(work, head, error);
}

bool run_branch(Work *work, const Branch *branch, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (open_branch(work, branch, &problem))
        run(work, &problem);
    return verdict_close(work, true, g_steal_pointer(&problem), error);
}

bool run_resume(Work *work, const Branch *branch, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (open_branch(work, branch, &problem) && resume_all(work, &problem) &&
        reverts_judge(work, &problem))
        resume_overlapping(work, &problem);
    return verdict_close(work, false, g_steal_pointer(&problem), error);
}
