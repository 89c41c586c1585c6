#include "daemon/queries/answers.h"

#include "daemon/build/locks.h"
#include "daemon/git/repository.h"
#include "daemon/queue/schedules.h"
#include "schema/base/each.h"
#include "schema/base/suggest.h"
#include "schema/store/alerts.h"
#include "schema/store/jobs.h"
#include "schema/store/revisions.h"

enum {
    LISTED_ALERTS = 20
};

bool project_open(Project *project, Config *config, GError **error)
{
    *project = (Project){config ? config_ref(config) : NULL,
                         config ? config_open_store(config, error) : NULL};
    return project->store;
}

void project_close(Project *project)
{
    g_clear_pointer(&project->store, store_close);
    g_clear_pointer(&project->config, config_unref);
}

char *answer_revision(const Project *project, const char *name, GError **error)
{
    g_autoptr(Revision) stored = store_revision(project->store, name);
    if (stored)
        return g_strdup(name);
    g_autoptr(Repository) repository = repository_new(project->config, error);
    if (!repository)
        return NULL;
    /* A commit that we have not fetched yet is unmeasured, not unknown. */
    if (revision_is_hash(name) && !repository->is_local)
        return g_strdup(name);
    return repository_resolve(repository, name, error);
}

static bool is_one_of(const char *word, const char *const *choices, const char *what,
                      GError **error)
{
    if (!word || g_strv_contains(choices, word))
        return true;
    g_autofree char *advice = suggest_advice(word, choices);
    return fail(error, ERROR_INPUT, "unknown %s \"%s\"; %s", what, word, advice);
}

static bool find_revisions(const Project *project, const FindingQuery *query, Report *report,
                           GStrv *revisions, GError **error)
{
    if (query->commit && query->range)
        return fail(error, ERROR_INPUT, "ask for a commit or for a range, not both");
    if (query->commit) {
        report->revision = answer_revision(project, query->commit, error);
        report->status =
            report->revision ? store_revision_status(project->store, report->revision) : NULL;
        *revisions = g_strdupv((char *[]){report->revision, NULL});
        return report->revision;
    }
    if (!query->range)
        return true;
    g_autoptr(Repository) repository = repository_new(project->config, error);
    *revisions = repository ? repository_range(repository, query->range, error) : NULL;
    return *revisions;
}

Report *answer_findings(const Project *project, const FindingQuery *query, Page page,
                        GError **error)
{
    g_autoptr(Report) report = report_new();
    g_auto(GStrv) revisions = NULL;
    bool any_state = g_strcmp0(query->state, "all") == 0;
    if (!is_one_of(any_state ? NULL : query->state, FINDING_STATES, "state", error) ||
        !is_one_of(query->kind, FINDING_KINDS, "kind", error) ||
        !find_revisions(project, query, report, &revisions, error))
        return NULL;
    bool is_plain = !revisions && !query->state && !query->kind;
    FindingFilter filter = {.revisions = (const char *const *)revisions,
                            .last_origin = revisions ? ORIGIN_COMPARISON : ORIGIN_IMPORT,
                            .state = is_plain    ? "open"
                                     : any_state ? NULL
                                                 : query->state,
                            .kind = query->kind,
                            .pipeline = query->pipeline,
                            .pass = query->pass};
    g_autoptr(GPtrArray) found = store_findings(project->store, &filter, page);
    findings_sort(found);
    while (found->len > 0) {
        Finding *finding = g_ptr_array_steal_index(found, 0);
        bool was_asked_for = finding->origin != ORIGIN_COMPARISON &&
                             (finding_is_regression(finding) || filter.kind || filter.state);
        g_ptr_array_add(was_asked_for ? report->findings : report->notes, finding);
    }
    return store_check(project->store, error) ? g_steal_pointer(&report) : NULL;
}

Report *answer_job(const Project *project, const Job *job, GError **error)
{
    g_autoptr(Report) report = report_new();
    report->revision = g_strdup(job->head);
    report->verdict = store_job_verdict(project->store, job->id);
    report->status =
        job->head ? store_revision_status(project->store, report_measured(report)) : NULL;
    report->problem = g_strdup(job->state == JOB_CANCELLED ? "the job was cancelled" : job->error);
    g_autoptr(GPtrArray) found = store_job_findings(project->store, job->id);
    while (found->len > 0) {
        Finding *finding = g_ptr_array_steal_index(found, 0);
        g_ptr_array_add(finding->state == FINDING_OPEN ? report->findings : report->notes, finding);
    }
    return store_check(project->store, error) ? g_steal_pointer(&report) : NULL;
}

ExitStatus answer_exit_status(const Job *job, const Report *report)
{
    return job_exit_status(job, report->findings->len > 0 || report_lacks_fix(report));
}

static json_t *schedule_to_json(Store *store, const Schedule *schedule)
{
    g_autoptr(Job) last = store_last_job_of_schedule(store, schedule->name);
    gint64 next = schedules_next_slot(store, schedule, g_get_real_time() / G_USEC_PER_SEC);
    return json_pack("{ss ss so so so}", "name", schedule->name, "cron", schedule->line, "timezone",
                     json_text(g_time_zone_get_identifier(schedule->zone)), "next", json_time(next),
                     "last", last ? job_to_json(last) : json_null());
}

json_t *answer_status(const Project *project, GError **error)
{
    json_t *queue = json_array();
    g_autoptr(GPtrArray) jobs = store_live_jobs(project->store);
    FOR_EACH (const Job, job, jobs)
        json_array_append_new(queue, job_to_json(job));
    json_t *schedules = json_array();
    FOR_EACH (const Schedule, schedule, project->config->schedules)
        json_array_append_new(schedules, schedule_to_json(project->store, schedule));
    json_t *outbox = json_array();
    g_autoptr(GPtrArray) alerts = store_undelivered_alerts(project->store, LISTED_ALERTS);
    FOR_EACH (const Alert, alert, alerts)
        json_array_append_new(outbox, json_pack("{sI ss ss si so so}", "id", (json_int_t)alert->id,
                                                "target", alert->target, "state",
                                                ALERT_STATES[alert->state], "attempts",
                                                alert->attempts, "due", json_time(alert->due),
                                                "error", json_text(alert->error)));
    g_autofree char *poll_error = store_setting(project->store, "poll error");
    g_autoptr(json_t) status = json_pack(
        "{sb sI so so so so}", "daemon", lock_is_held(project->config, LOCK_DAEMON),
        "open_findings", (json_int_t)store_count_open_findings(project->store), "queue", queue,
        "schedules", schedules, "undelivered_alerts", outbox, "poll_error", json_text(poll_error));
    return store_check(project->store, error) ? g_steal_pointer(&status) : NULL;
}
