/* The overview, its live part, and the summary of the last days. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/data.h"
#include "reports/render/web/listing.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"

enum {
    LISTED_FINDINGS = 8,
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

static json_t *describe_ended(Store *store, const Job *job)
{
    json_t *data = job_to_json(job);
    g_autoptr(Verdict) verdict = store_job_verdict(store, job->id);
    if (verdict)
        json_object_update_new(data, verdict_to_json(verdict));
    return data;
}

json_t *page_activity(const Project *project, const json_t *query G_GNUC_UNUSED, GError **error)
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
            json_array_append_new(ended, describe_ended(project->store, job));
    json_object_update_new(status, json_pack("{so so}", "queue",
                                             listing_first(json_incref(queue), 2 * LISTED_JOBS),
                                             "ended", listing_first(ended, LISTED_JOBS)));
    return status;
}

json_t *page_overview(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(Report) open = answer_findings(project, &(FindingQuery){0}, WHOLE_LIST, error);
    json_t *data = open ? page_activity(project, query, error) : NULL;
    if (!data)
        return NULL;
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    g_autoptr(TrendsView) trends = view_trends(project, timeline, TREND_REVISIONS);
    json_object_update_new(
        data, json_pack("{so so}", "findings",
                        listing_first(data_of_findings(open->findings), LISTED_FINDINGS), "trends",
                        data_of_trends(trends)));
    return data;
}

/* The newest revision from before `start`, or else the oldest. */
static int index_before(const GPtrArray *timeline, gint64 start)
{
    int index = 0;
    while (timeline_hash(timeline, index + 1) &&
           ((const TimelineEntry *)timeline->pdata[index])->time >= start)
        index++;
    return index;
}

SummaryView *view_summary(const Project *project, int days)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    gint64 start = now - (gint64)days * SECONDS_A_DAY;
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    int first = index_before(timeline, start);
    g_autoptr(GHashTable) hashes = timeline_newest(timeline, first);
    SummaryView *view = summary_view_new(
        start, now,
        store_findings(project->store, &(FindingFilter){.last_origin = ORIGIN_IMPORT}, WHOLE_LIST),
        hashes);
    view->trends = view_trends(project, timeline, first + 1);
    if (first > 0)
        view->comparison = view_comparison(project, timeline, timeline_hash(timeline, first),
                                           timeline_hash(timeline, 0), NULL);
    return view;
}
