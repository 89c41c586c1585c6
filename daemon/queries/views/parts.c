#include "daemon/queries/views/parts.h"

#include "daemon/git/links.h"
#include "daemon/git/repository.h"
#include "reports/render/web/data.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/revisions.h"

enum {
    RECENT_REVISIONS = 12
};

/* The store has no facts of a commit that it never met. */
static Revision *find_revision(const Project *project, const char *hash)
{
    g_autoptr(Revision) stored = store_revision(project->store, hash);
    if (stored && (stored->subject || !revision_is_hash(hash)))
        return g_steal_pointer(&stored);
    g_autoptr(Repository) repository =
        revision_is_hash(hash) ? repository_new(project->config, NULL) : NULL;
    g_autoptr(GPtrArray) found = repository ? repository_describe(repository, hash) : NULL;
    return found && found->len > 0
               ? g_ptr_array_steal_index(found, 0)
               : g_memdup2(&(Revision){.hash = g_strdup(hash)}, sizeof(Revision));
}

RevisionView *view_revision(const Project *project, const char *hash)
{
    if (!hash)
        return NULL;
    RevisionView view = {find_revision(project, hash), store_revision_status(project->store, hash),
                         link_to_commit(project->config, hash)};
    return g_memdup2(&view, sizeof view);
}

TrendsView *view_trends(const Project *project, const GPtrArray *timeline, guint count)
{
    const char *hashes[RECENT_REVISIONS + 1] = {NULL};
    for (guint i = 0; i < MIN(count, RECENT_REVISIONS); i++)
        hashes[i] = timeline_hash(timeline, (int)i);
    TrendsView *view = trends_view_new(store_findings(
        project->store, &(FindingFilter){.revisions = hashes, .last_origin = ORIGIN_IMPORT},
        WHOLE_LIST));
    for (const char **hash = hashes; *hash; hash++)
        g_ptr_array_add(view->recent, view_revision(project, *hash));
    g_autoptr(GHashTable) newest = timeline_newest(timeline, count);
    g_auto(GStrv) pipelines = store_pipeline_names(project->store);
    for (char **pipeline = pipelines; *pipeline; pipeline++) {
        SeriesFilter filter = {.pipeline = *pipeline, .pass = TOTAL};
        g_autoptr(GPtrArray) metrics = store_metrics(project->store, &filter, NULL);
        if (metrics->len == 0)
            continue;
        filter.metric = part_choose_metric(metrics, NULL)->name;
        g_autoptr(GPtrArray) totals = store_series(project->store, &filter, WHOLE_LIST);
        store_read_points(project->store, totals, false, count);
        trends_view_add(view, totals, newest);
    }
    return view;
}

GPtrArray *part_amount_metrics(Store *store, const SeriesFilter *filter, const char *hash)
{
    GPtrArray *metrics = store_metrics(store, filter, hash);
    for (guint i = metrics->len; i-- > 0;) {
        Unit unit = metric_find(((const MetricCases *)metrics->pdata[i])->name)->unit;
        if (unit == UNIT_EXPONENT || unit == UNIT_FRACTION)
            g_ptr_array_remove_index(metrics, i);
    }
    return metrics;
}

const MetricCases *part_choose_metric(const GPtrArray *metrics, const char *name)
{
    FOR_EACH (const MetricCases, metric, metrics)
        if (g_strcmp0(metric->name, name) == 0)
            return metric;
    return metrics->len > 0 ? metrics->pdata[0] : NULL;
}

void part_mark(Chart *chart, const Project *project, const SeriesFilter *filter)
{
    if (!chart)
        return;
    chart->findings = store_finding_marks(project->store, filter);
    chart->pins = store_pins(project->store);
}

json_t *part_pipelines(const Project *project)
{
    g_auto(GStrv) names = store_pipeline_names(project->store);
    return data_of_names(names);
}

const char *timeline_hash(const GPtrArray *timeline, int index)
{
    return (guint)index < timeline->len ? ((TimelineEntry *)timeline->pdata[index])->hash : NULL;
}

int timeline_index(const GPtrArray *timeline, const char *hash)
{
    for (int i = 0; timeline_hash(timeline, i); i++)
        if (g_strcmp0(timeline_hash(timeline, i), hash) == 0)
            return i;
    return -1;
}

GHashTable *timeline_newest(const GPtrArray *timeline, guint count)
{
    GHashTable *hashes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < MIN(count, timeline->len); i++)
        g_hash_table_add(hashes, ((TimelineEntry *)timeline->pdata[i])->hash);
    return hashes;
}

void page_frame(json_t *data, const Project *project, const char *root)
{
    g_autofree char *name = link_project_name(project->config);
    json_object_update_new(data, json_pack("{so so so sI}", "root", json_text(root), "project",
                                           json_text(name), "branch",
                                           json_text(project->config->branch), "open_findings",
                                           (json_int_t)store_count_open_findings(project->store)));
}
