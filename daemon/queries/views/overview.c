/* The overview, its live part, and the summary of the last days. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/findings.h"
#include "reports/render/web/listing.h"
#include "schema/each.h"
#include "schema/store/browse.h"
#include "schema/store/jobs.h"

enum {
    LISTED_FINDINGS = 8,
    REPORTED_FINDINGS = 50,
    LISTED_JOBS = 3,
    TREND_REVISIONS = 60,
    SECONDS_A_DAY = 86400,
};

/* While it measures, a job says "case 3 of 40". */
static void add_progress(json_t *job)
{
    g_autoptr(GRegex) regex = g_regex_new("^Measuring \\w+: case (\\d+) of (\\d+)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *progress = json_get_text(job, "progress");
    if (!progress || !g_regex_match(regex, progress, 0, &match))
        return;
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    json_object_update_new(
        job, json_pack("{sf ss}", "done", g_ascii_strtod(groups[1], NULL) - 1, "due", groups[2]));
}

json_t *view_activity(const Project *project, const json_t *query G_GNUC_UNUSED, GError **error)
{
    json_t *status = answer_status(project, error);
    if (!status)
        return NULL;
    json_t *queue = json_object_get(status, "queue");
    int live = (int)json_array_size(queue);
    size_t i;
    json_t *waiting;
    json_array_foreach (queue, i, waiting)
        add_progress(waiting);
    json_t *ended = json_array();
    g_autoptr(GPtrArray) jobs = store_jobs(project->store, NULL, (Page){live + LISTED_JOBS, 0});
    FOR_EACH (const Job, job, jobs)
        if (job_has_ended(job))
            json_array_append_new(ended, job_to_json(job));
    json_object_update_new(status, json_pack("{so so}", "queue",
                                             listing_first(json_incref(queue), 2 * LISTED_JOBS),
                                             "ended", listing_first(ended, LISTED_JOBS)));
    return status;
}

json_t *view_overview(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(Report) open = answer_findings(project, &(FindingQuery){0}, WHOLE_LIST, error);
    json_t *view = open ? view_activity(project, query, error) : NULL;
    if (!view)
        return NULL;
    g_autoptr(json_t) timeline = store_timeline(project->store);
    json_object_update_new(
        view, json_pack("{so so}", "findings",
                        listing_first(findings_briefs(open->findings), LISTED_FINDINGS), "trends",
                        part_trends(project, timeline, TREND_REVISIONS)));
    return view;
}

/* The newest revision from before `start`, or else the oldest. */
static int index_before(const json_t *timeline, gint64 start)
{
    int index = 0;
    while (timeline_hash(timeline, index + 1) &&
           json_integer_value(json_object_get(json_array_get(timeline, index), "time")) >= start)
        index++;
    return index;
}

json_t *view_summary(const Project *project, int days)
{
    g_autoptr(GPtrArray) all =
        store_findings(project->store, &(FindingFilter){.last_origin = ORIGIN_IMPORT}, WHOLE_LIST);
    findings_sort(all);
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    gint64 start = now - (gint64)days * SECONDS_A_DAY;
    g_autoptr(json_t) timeline = store_timeline(project->store);
    int first = index_before(timeline, start);
    json_t *fresh = json_array();
    json_t *fixed = json_array();
    json_t *older = json_array();
    FOR_EACH (const Finding, finding, all) {
        int fix = finding->fixed_at ? timeline_index(timeline, finding->fixed_at) : -1;
        if (finding->opened >= start && finding->state != FINDING_WITHDRAWN)
            json_array_append_new(fresh, findings_brief(finding));
        else if (finding->state == FINDING_OPEN)
            json_array_append_new(older, findings_brief(finding));
        else if (fix >= 0 && fix < first)
            json_array_append_new(fixed, findings_brief(finding));
    }
    const char *head = timeline_hash(timeline, 0);
    const char *base = timeline_hash(timeline, first);
    g_autoptr(GPtrArray) between =
        head ? part_findings_between(project, timeline, base, head) : NULL;
    g_autoptr(json_t) query = json_pack("{ss}", "show", "changed");
    return json_pack("{so so so so so so so so so}", "start", json_time(start), "end",
                     json_time(now), "fresh", listing_first(fresh, REPORTED_FINDINGS), "fixed",
                     listing_first(fixed, REPORTED_FINDINGS), "older",
                     listing_first(older, REPORTED_FINDINGS), "trends",
                     part_trends(project, timeline, first + 1), "base",
                     part_revision(project, base), "head", part_revision(project, head), "figures",
                     first > 0 ? part_figures(project, base, head, between, query) : json_null());
}
