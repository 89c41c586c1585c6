#include "daemon/queries/answers.h"

#include "daemon/alerts/announce.h"
#include "daemon/queue/queue.h"
#include "schema/store/jobs.h"

enum {
    LONGEST_REASON = 2000
};

static bool triage(const Project *project, gint64 id, Finding *finding, const char *reason,
                   GError **error)
{
    if (!finding)
        return store_check(project->store, error) &&
               fail(error, ERROR_INPUT, "there is no finding %" G_GINT64_FORMAT, id);
    if (reason && (!reason[strspn(reason, " \t\n")] || strlen(reason) > LONGEST_REASON))
        return fail(error, ERROR_INPUT, "the reason has to be 1 to %d bytes long", LONGEST_REASON);
    FindingState wanted = reason ? FINDING_ACCEPTED : FINDING_OPEN;
    if (finding->state != (reason ? FINDING_OPEN : FINDING_ACCEPTED))
        return fail(error, ERROR_INPUT, "finding %" G_GINT64_FORMAT " is %s, so it cannot be %s",
                    id, FINDING_STATES[finding->state], reason ? "accepted" : "reopened");
    store_move_finding(project->store, finding, wanted, reason, NULL, false);
    announce_findings(project->config, project->store);
    g_autoptr(Job) job = store_job(project->store, store_job_of_finding(project->store, finding));
    if (job && job->pull && job_has_ended(job))
        announce_job(project->config, project->store, job);
    return store_commit(project->store, error);
}

Finding *order_triage(const Project *project, gint64 id, const char *reason, GError **error)
{
    store_begin(project->store);
    g_autoptr(Finding) finding = store_finding(project->store, id);
    bool is_done = triage(project, id, finding, reason, error);
    store_roll_back(project->store);
    return is_done ? g_steal_pointer(&finding) : NULL;
}

bool order_cancel(const Project *project, gint64 id, GError **error)
{
    store_begin(project->store);
    bool is_cancelled = queue_move(project->config, project->store, id, JOB_CANCELLED, NULL);
    return store_commit(project->store, error) &&
           (is_cancelled ||
            fail(error, ERROR_INPUT, "job %" G_GINT64_FORMAT " is neither queued nor running", id));
}
