#include "daemon/orders/orders.h"

#include "daemon/alerts/announce.h"
#include "daemon/findings/decide.h"
#include "daemon/git/git_history.h"
#include "daemon/imports/import.h"
#include "daemon/queue/queue.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"
#include "schema/store/revisions.h"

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
    if (finding->state != (reason ? FINDING_OPEN : FINDING_ACCEPTED))
        return fail(error, ERROR_INPUT, "finding %" G_GINT64_FORMAT " is %s, so it cannot be %s",
                    id, FINDING_STATES[finding->state], reason ? "accepted" : "reopened");
    findings_decide(project->store, finding, reason);
    announce_findings(project->config, project->store);
    g_autoptr(Job) job = store_job(project->store, store_job_of_finding(project->store, finding));
    if (job && job->source == SOURCE_PULL && job_has_ended(job))
        announce_job(project->config, project->store, job);
    return store_commit(project->store, error);
}

Finding *order_triage(const Project *project, gint64 id, const char *reason, GError **error)
{
    store_begin(project->store);
    g_autoptr(Finding) finding = store_finding(project->store, id);
    bool is_done = triage(project, id, finding, reason, error);
    store_roll_back(project->store);
    return is_done ? store_finding(project->store, id) : NULL;
}

bool order_cancel(const Project *project, gint64 id, GError **error)
{
    store_begin(project->store);
    bool is_cancelled = queue_move(project->config, project->store, id, JOB_CANCELLED, NULL);
    return store_commit(project->store, error) &&
           (is_cancelled ||
            fail(error, ERROR_INPUT, "job %" G_GINT64_FORMAT " is neither queued nor running", id));
}

/* A full hash gets its subject, author and date from the repository. */
static void describe_commits(Store *store, const Repository *repository, const GPtrArray *documents)
{
    g_autoptr(GString) hashes = g_string_new(NULL);
    FOR_EACH (const ResultDocument, document, documents) {
        g_autoptr(Revision) stored = store_revision(store, document->revision);
        if (document->revision && revision_is_hash(document->revision) &&
            !(stored && stored->subject))
            g_string_append_printf(hashes, "%s\n", document->revision);
    }
    if (hashes->len == 0)
        return;
    g_autoptr(GPtrArray) revisions = repository_describe(repository, hashes->str);
    store_begin(store);
    FOR_EACH (const Revision, revision, revisions)
        store_describe_revision(store, revision);
    store_end(store);
}

int order_import(const Project *project, const GPtrArray *documents, Verdict *verdict,
                 GError **error)
{
    /* A stray space would start a history of its own, which is compared with nothing. */
    FOR_EACH (ResultDocument, document, documents) {
        if (document->revision)
            g_strstrip(document->revision);
        if (document->machine)
            g_strstrip(document->machine);
    }
    g_autoptr(Repository) repository = repository_new(project->config, NULL);
    g_autoptr(History) history = repository ? git_history_for_reading(repository) : NULL;
    if (repository)
        describe_commits(project->store, repository, documents);
    return import_documents(project->config, project->store, history, documents, verdict, error);
}
