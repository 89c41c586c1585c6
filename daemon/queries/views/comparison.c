/* One commit, and any two revisions. */
#include "daemon/queries/views/parts.h"

#include "reports/render/text.h"
#include "reports/render/web/data.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"
#include "schema/store/revisions.h"

enum {
    SUGGESTED_REVISIONS = 50,
    LOG_CHARACTERS = 6000,
    BASE_CANDIDATES = 20, /* more than the steps of a bisection */
};

/* The findings that hold `head`, or a measured revision between the two; worst first. */
static GPtrArray *findings_between(Store *store, const GPtrArray *timeline, const char *base,
                                   const char *head)
{
    int first = timeline_index(timeline, head);
    int last = timeline_index(timeline, base);
    g_autoptr(GPtrArray) hashes = g_ptr_array_new();
    if (first < 0 || last < 0)
        g_ptr_array_add(hashes, (gpointer)head);
    for (int i = first; i >= 0 && i < last; i++)
        g_ptr_array_add(hashes, (gpointer)timeline_hash(timeline, i));
    g_ptr_array_add(hashes, NULL);
    FindingFilter filter = {(const char *const *)hashes->pdata, .last_origin = ORIGIN_COMPARISON};
    GPtrArray *findings = store_findings(store, &filter, WHOLE_LIST);
    findings_sort(findings);
    return findings;
}

static int depth_of(const GPtrArray *timeline, const char *hash)
{
    int index = timeline_index(timeline, hash);
    return index < 0 ? -1 : ((const TimelineEntry *)timeline->pdata[index])->depth;
}

typedef struct {
    const Config *config;
    ComparisonView *view;
} Visit;

static void add_case(const char *machine, const CaseResult *before, const CaseResult *after,
                     gpointer data)
{
    const Visit *visit = data;
    const PipelineConfig *config = config_pipeline(visit->config, after->pipeline);
    comparison_view_add(visit->view, machine, before, after, config ? config->thresholds : NULL);
}

static void add_verdict(ComparisonView *view, Store *store, const SeriesFilter *filter)
{
    gint64 job = store_last_verdict_on(store, view->head->revision->hash);
    g_autoptr(Verdict) verdict = job ? store_job_verdict(store, job) : NULL;
    g_autofree char *outputs = verdict ? words_output_list(verdict) : NULL;
    view->outputs = view_keep(view->texts, outputs);
    for (guint i = 0; verdict && i < verdict->uncompared->len; i++) {
        const Uncompared *item = verdict->uncompared->pdata[i];
        if ((!filter->pipeline || g_str_equal(filter->pipeline, item->pipeline)) &&
            (!filter->model || g_str_equal(filter->model, item->model)))
            comparison_view_leave_out(view, item);
    }
}

/* Whose figures the head has: its own, or else those of the merge that a gate made of the two. */
static char *choose_measured(ComparisonView *view, Store *store, const char *base, const char *head)
{
    gint64 job = revision_view_is_measured(view->head) ? 0 : store_last_verdict_on(store, head);
    g_autoptr(Verdict) verdict = job ? store_job_verdict(store, job) : NULL;
    if (!verdict || !verdict->merged.commit || g_strcmp0(verdict->merged.base, base) != 0)
        return g_strdup(head);
    view->is_merged = true;
    g_free(view->head->status);
    view->head->status = store_revision_status(store, verdict->merged.commit);
    return g_strdup(verdict->merged.commit);
}

ComparisonView *view_comparison(const Project *project, const GPtrArray *timeline, const char *base,
                                const char *head, const json_t *query)
{
    Store *store = project->store;
    ComparisonView *view =
        comparison_view_new(view_revision(project, base), view_revision(project, head),
                            findings_between(store, timeline, base, head));
    int from = depth_of(timeline, base);
    view->distance = from < 0 ? 0 : MAX(depth_of(timeline, head) - from, 0);
    SeriesFilter filter = {json_get_text(query, "pipeline"), json_get_text(query, "model"),
                           .pass = TOTAL};
    g_autofree char *measured = choose_measured(view, store, base, head);
    view->metrics = part_amount_metrics(store, &filter, measured);
    const MetricCases *chosen = part_choose_metric(view->metrics, json_get_text(query, "metric"));
    view->metric = filter.metric = chosen ? chosen->name : NULL;
    view->expected_cases = chosen ? chosen->cases : 0;
    filter.pass = view->pass = g_strdup(json_get_text(query, "pass"));
    store_visit_pairs(store, base ? base : head, measured, &filter, add_case,
                      &(Visit){project->config, view});
    case_views_sort(view->cases);
    add_verdict(view, store, &filter);
    return view;
}

char *view_build_log(const Project *project, const char *hash)
{
    g_autofree char *path = g_strdup_printf("%s/logs/%s.log", project->config->state, hash);
    char *log = NULL;
    return revision_is_hash(hash) && g_file_get_contents(path, &log, NULL, NULL) ? log : NULL;
}

static json_t *end_of_log(const Project *project, const char *hash)
{
    g_autofree char *log = view_build_log(project, hash);
    g_autofree char *lines = log ? text_lines(log) : NULL;
    g_autofree char *end = log ? text_keep_end(lines, LOG_CHARACTERS) : NULL;
    return json_text(end);
}

/* The nearest earlier revision that has most of this one's cases, or NULL. */
static char *natural_base(Store *store, const GPtrArray *timeline, const char *hash)
{
    int index = timeline_index(timeline, hash);
    if (index < 0)
        return store_judged_against(store, hash);
    gint64 all = store_shared_cases(store, hash, hash);
    gint64 most = 0;
    const char *base = NULL;
    for (int i = index + 1; i <= index + BASE_CANDIDATES && most < all; i++) {
        gint64 shared = store_shared_cases(store, timeline_hash(timeline, i), hash);
        if (shared > most) {
            most = shared;
            base = timeline_hash(timeline, i);
        }
    }
    return g_strdup(base);
}

static json_t *describe(const Project *project, const GPtrArray *timeline, const char *base,
                        const char *head, const json_t *query)
{
    g_autoptr(ComparisonView) view = view_comparison(project, timeline, base, head, query);
    json_t *data = data_of_comparison(view, query);
    json_object_set_new(data, "pipelines", part_pipelines(project));
    return data;
}

/* `fallback` stands for an absent argument, and may be NULL. */
static char *resolve(const Project *project, const char *name, const char *fallback, GError **error)
{
    g_autofree char *trimmed = name ? g_strstrip(g_strdup(name)) : NULL;
    return name ? answer_revision(project, trimmed, error) : g_strdup(fallback);
}

json_t *page_commit(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    g_autofree char *hash =
        resolve(project, json_get_text(query, "rev"), timeline_hash(timeline, 0), error);
    if (!hash)
        return *error ? NULL : json_object();
    g_autofree char *base = natural_base(project->store, timeline, hash);
    int index = timeline_index(timeline, hash);
    json_t *data = describe(project, timeline, base, hash, query);
    json_object_update_new(
        data, json_pack("{so so so}", "newer", json_text(timeline_hash(timeline, index - 1)),
                        "older", json_text(index < 0 ? NULL : timeline_hash(timeline, index + 1)),
                        "log", end_of_log(project, hash)));
    return data;
}

json_t *page_comparison(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(GPtrArray) timeline = store_timeline(project->store);
    g_autofree char *head =
        resolve(project, json_get_text(query, "head"), timeline_hash(timeline, 0), error);
    if (!head)
        return *error ? NULL : json_object();
    const char *name = json_get_text(query, "base");
    g_autofree char *base =
        name ? resolve(project, name, NULL, error) : natural_base(project->store, timeline, head);
    if (*error)
        return NULL;
    json_t *suggestions = json_array();
    for (guint i = 0; i < MIN(timeline->len, SUGGESTED_REVISIONS); i++) {
        const TimelineEntry *entry = timeline->pdata[i];
        json_array_append_new(suggestions, json_pack("{so so}", "hash", json_text(entry->hash),
                                                     "subject", json_text(entry->subject)));
    }
    json_t *data = describe(project, timeline, base, head, query);
    json_object_set_new(data, "suggestions", suggestions);
    return data;
}
