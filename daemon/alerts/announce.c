#include "daemon/alerts/announce.h"

#include "daemon/alerts/forge.h"
#include "reports/render/json.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/revision.h"
#include "schema/store/alerts.h"
#include "schema/store/findings.h"
#include "schema/store/jobs.h"
#include "schema/store/revisions.h"

enum {
    /* A schedule that keeps failing is alerted every night, but not every minute. */
    QUIET_SECONDS = 12 * 3600
};

static void add_for_targets(const Config *config, Store *store, bool forges, json_t *payload)
{
    FOR_EACH (const Target, target, config->targets)
        if ((target->forge != NULL) == forges)
            store_add_alert(store, target->name, payload);
    json_decref(payload);
}

json_t *announce_event(const Config *config, const char *event, const char *text,
                       const Finding *finding, const char *detail)
{
    g_autofree char *link = finding ? words_link(config->api.url, finding) : NULL;
    g_autofree char *reproduce = finding ? words_reproduce(finding) : NULL;
    return json_pack("{ss so so so so so so}", "event", event, "text", json_text(text), "branch",
                     json_text(config->branch), "detail", json_text(detail), "link",
                     json_text(link), "reproduce", json_text(reproduce), "findings",
                     finding ? json_pack("[o]", finding_to_json(finding)) : json_array());
}

/* `state` is NULL to go by the findings. `job` is NULL for a finding's news. */
static void add_verdict(const Config *config, Store *store, const char *commit, const Job *job,
                        const char *state, const GPtrArray *findings)
{
    if (findings_any_open(findings))
        state = "failure";
    json_t *payload =
        json_pack("{ss ss si ss so so}", "event", "verdict", "commit", commit, "pull",
                  job ? job->pull : 0, "state", state ? state : "success", "detail",
                  json_text(job ? job->error : NULL), "findings", findings_to_json(findings));
    g_autoptr(Verdict) verdict =
        job && job_has_ended(job) ? store_job_verdict(store, job->id) : NULL;
    if (verdict)
        json_object_update_new(payload, verdict_to_json(verdict));
    add_for_targets(config, store, true, payload);
}

static GPtrArray *regressions_ending_at(Store *store, const char *commit)
{
    FindingFilter filter = {(const char *[]){commit, NULL}, .last_origin = ORIGIN_SIDE};
    GPtrArray *findings = store_findings(store, &filter, WHOLE_LIST);
    for (guint i = findings->len; i-- > 0;) {
        const Finding *finding = findings->pdata[i];
        if (!finding_is_regression(finding) || !g_str_equal(finding->bad, commit))
            g_ptr_array_remove_index(findings, i);
    }
    findings_sort(findings);
    return findings;
}

/* What counts as news: the state, and how far an open finding has been traced. */
static const char *news_of(const Finding *finding)
{
    if (finding->state != FINDING_OPEN)
        return FINDING_STATES[finding->state];
    return finding->unfinished ? "open, bisecting" : finding->proven ? "open, proven" : "open";
}

static void announce_finding(const Config *config, Store *store, const Finding *finding)
{
    bool was_open = finding->announced && g_str_has_prefix(finding->announced, "open");
    const char *event = finding->state != FINDING_OPEN ? FINDING_STATES[finding->state]
                        : was_open                     ? "updated"
                                                       : "opened";
    g_autofree char *headline = words_headline(finding);
    /* Whoever accepted it knows; only the red status has to go. */
    bool was_accepted = g_strcmp0(finding->announced, FINDING_STATES[FINDING_ACCEPTED]) == 0;
    if (finding->state != FINDING_ACCEPTED &&
        !(was_accepted && finding->state == FINDING_WITHDRAWN))
        add_for_targets(config, store, false,
                        announce_event(config, event, headline, finding, NULL));
    if (revision_is_hash(finding->bad)) {
        g_autoptr(GPtrArray) findings = regressions_ending_at(store, finding->bad);
        add_verdict(config, store, finding->bad, NULL, NULL, findings);
    }
    store_announce_finding(store, finding, news_of(finding));
}

void announce_findings(const Config *config, Store *store)
{
    g_autoptr(GPtrArray) findings = store_findings_with_news(store);
    FOR_EACH (const Finding, finding, findings) {
        bool is_news = g_strcmp0(finding->announced, news_of(finding)) != 0;
        if (is_news)
            announce_finding(config, store, finding);
    }
}

static void announce_trouble(const Config *config, Store *store, const char *event,
                             const char *schedule, const char *what, const char *detail)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    if (ABS(now - store_moment(store, event, schedule)) < QUIET_SECONDS)
        return;
    store_set_moment(store, event, schedule, now);
    g_autofree char *text = g_strdup_printf("The schedule %s %s", schedule, what);
    add_for_targets(config, store, false, announce_event(config, event, text, NULL, detail));
}

void announce_missed_slot(const Config *config, Store *store, const Schedule *schedule,
                          const char *cause)
{
    announce_trouble(config, store, "schedule_missed", schedule->name, "missed a slot", cause);
}

/* A status that stayed pending, or never came, would look like work that is still going on. */
void announce_superseded(const Config *config, Store *store, const Job *job)
{
    g_autoptr(GPtrArray) none = findings_new();
    add_verdict(config, store, job->head, job, SUPERSEDED, none);
}

static void announce_pull(const Config *config, Store *store, const Job *job)
{
    /* A group of a merge queue has no number, and no later job takes its place. */
    g_autoptr(Job) latest = job->pull ? store_last_job_of_pull(store, job->pull) : NULL;
    if (latest && latest->id != job->id)
        return;
    bool is_running = job->state == JOB_RUNNING;
    g_autoptr(GPtrArray) findings =
        is_running ? findings_new() : store_job_findings(store, job->id);
    const char *state = is_running ? "pending" : job->state == JOB_DONE ? NULL : "error";
    add_verdict(config, store, job->head, job, state, findings);
}

/* Only a culprit turns red, which its finding sees to. A clean commit of the branch turns green,
 * once. Any other commit's status is its pull request's. */
static void announce_clean_run(const Config *config, Store *store, const Job *job)
{
    g_autoptr(GPtrArray) findings = store_job_findings(store, job->id);
    g_autoptr(GPtrArray) own = regressions_ending_at(store, job->head);
    g_autofree char *last_clean = store_setting(store, "last clean commit");
    if (findings_any_open(findings) || own->len > 0 || g_strcmp0(last_clean, job->head) == 0)
        return;
    store_set_setting(store, "last clean commit", job->head);
    add_verdict(config, store, job->head, job, NULL, own);
}

void announce_job(const Config *config, Store *store, const Job *job)
{
    if (job->schedule && job->state == JOB_FAILED)
        announce_trouble(config, store, "schedule_failed", job->schedule,
                         "failed, and no commit is to blame", job->error);
    if (job->schedule && job->state == JOB_DONE) {
        store_set_moment(store, "schedule_failed", job->schedule, 0);
        store_set_moment(store, "schedule_done", job->schedule, job->finished);
    }
    if (job->source == SOURCE_PULL)
        announce_pull(config, store, job);
    else if (job->kind == JOB_RUN && job->state == JOB_DONE &&
             store_revision_is_placed(store, job->head))
        announce_clean_run(config, store, job);
}
