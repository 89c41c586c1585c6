/* Each pipeline's trend, and what each of the latest revisions did to it. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/chart.h"
#include "reports/render/web/findings.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/browse.h"

#include <math.h>

enum {
    RECENT_REVISIONS = 12
};

#define FLATTEST_TREND 0.01

/* A step of the mean is not judged; it takes the verdict of a finding at its revision. */
static const char *verdict_of_step(const GPtrArray *findings, const char *hash,
                                   const SeriesFilter *filter, double change)
{
    bool is_worse = metric_loss(filter->metric, change) > 0;
    FindingKind kind = is_worse ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT;
    FOR_EACH (const Finding, finding, findings)
        FOR_EACH (const Change, row, finding->series)
            if (finding->kind == kind && finding->state != FINDING_WITHDRAWN &&
                g_str_equal(finding->bad, hash) && g_str_equal(row->pipeline, filter->pipeline) &&
                g_str_equal(row->metric, filter->metric))
                return is_worse ? "slower" : "faster";
    double threshold = metric_find(filter->metric)->threshold;
    return threshold > 0 && fabs(change) >= threshold ? "unconfirmed" : "noise";
}

static void add_steps(json_t *recent, const GArray *trend, const SeriesFilter *filter,
                      const GPtrArray *findings)
{
    size_t i;
    json_t *revision;
    json_array_foreach (recent, i, revision) {
        json_t *step = json_pack("{sb}", "is_measured", false);
        for (guint at = 1; at < trend->len; at++) {
            const Point *point = &g_array_index(trend, Point, at);
            double change = point->value / point[-1].value - 1;
            if (g_str_equal(point->hash, json_get_text(revision, "hash")))
                json_object_update_new(
                    step,
                    json_pack("{sb so so ss}", "is_measured", true, "pipeline",
                              json_text(filter->pipeline), "change", json_figure(change), "verdict",
                              verdict_of_step(findings, point->hash, filter, change)));
        }
        json_array_append_new(json_object_get(revision, "steps"), step);
    }
}

static json_t *list_recent(const Project *project, const char *const *hashes,
                           const GPtrArray *findings)
{
    json_t *recent = json_array();
    for (const char *const *hash = hashes; *hash; hash++) {
        json_t *own = json_array();
        FOR_EACH (const Finding, finding, findings)
            if (g_str_equal(finding->bad, *hash) && finding->state != FINDING_WITHDRAWN)
                json_array_append_new(own, findings_brief(finding));
        json_t *revision = part_revision(project, *hash);
        json_object_update_new(revision, json_pack("{so s[]}", "findings", own, "steps"));
        json_array_append_new(recent, revision);
    }
    return recent;
}

/* Drops the points from before the last `count` revisions. */
static void keep_window(GArray *trend, const json_t *timeline, guint count)
{
    guint first = trend->len;
    while (first > 0 &&
           (guint)timeline_index(timeline, g_array_index(trend, Point, first - 1).hash) < count)
        first--;
    g_array_remove_range(trend, 0, first);
}

json_t *part_trends(const Project *project, const json_t *timeline, guint count)
{
    const char *hashes[RECENT_REVISIONS + 1] = {NULL};
    for (guint i = 0; i < MIN(count, RECENT_REVISIONS); i++)
        hashes[i] = timeline_hash(timeline, (int)i);
    g_autoptr(GPtrArray) findings = store_findings(
        project->store, &(FindingFilter){.revisions = hashes, .last_origin = ORIGIN_IMPORT},
        WHOLE_LIST);
    json_t *recent = list_recent(project, hashes, findings);
    json_t *trends = json_array();
    g_autoptr(json_t) pipelines = store_pipelines(project->store);
    size_t i;
    json_t *pipeline;
    json_array_foreach (pipelines, i, pipeline) {
        SeriesFilter filter = {.pipeline = json_get_text(pipeline, "name"), .pass = TOTAL};
        g_autoptr(json_t) metrics = part_metrics(project, &filter, NULL);
        g_autoptr(GPtrArray) totals = store_series(project->store, &filter, WHOLE_LIST);
        store_read_points(project->store, totals, false, count);
        g_autoptr(GArray) trend = chart_trend(totals);
        keep_window(trend, timeline, count);
        if (trend->len == 0)
            continue;
        json_t *card = chart_span(trend);
        json_object_update_new(card, json_pack("{so so so}", "pipeline", json_text(filter.pipeline),
                                               "metric", json_text(filter.metric), "sparkline",
                                               chart_sparkline(trend, FLATTEST_TREND)));
        json_array_append_new(trends, card);
        add_steps(recent, trend, &filter, findings);
    }
    return json_pack("{so so}", "pipelines", trends, "recent", recent);
}
