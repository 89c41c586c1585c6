/* The figures of two revisions in one metric: by case, by pass, and summed up. */
#include "daemon/queries/views/parts.h"

#include "reports/judge/compare.h"
#include "reports/render/web/changes.h"
#include "reports/render/web/listing.h"
#include "reports/render/web/sums.h"
#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    ROWS_ON_A_PAGE = 50,
    LISTED_FAILURES = 20,
};

/* For a metric that has no threshold of its own: what CPU time has. */
#define FALLBACK_THRESHOLD (metric_find(CPU_TIME)->threshold)

typedef struct {
    const Config *config;
    SeriesFilter filter;
    guint case_count;   /* that have the metric */
    bool is_judged;     /* in any of them */
    GHashTable *proven; /* the keys of the changes that a finding stands for */
    PassSums *sums;
    json_t *cases;
    json_t *failures;
    json_t *unchecked; /* checks that could not be made */
    json_t *unpaired;  /* cases that the base has no figure for */
} Collection;

static json_t *name_case(const CaseResult *result)
{
    return json_pack("{so so}", "pipeline", json_text(result->pipeline), "model",
                     json_text(result->model));
}

static json_t *describe_failure(const CaseResult *before, const CaseResult *after)
{
    json_t *checks = json_array();
    FOR_EACH (const Check, check, after->checks)
        if (check_has_failed(check))
            json_array_append_new(checks, json_pack("{so so}", "name", json_text(check->name),
                                                    "message", json_text(check->message)));
    bool has_run = after->status == CASE_OK;
    json_t *failure = name_case(after);
    json_object_update_new(failure,
                           json_pack("{ss so so sb so}", "kind",
                                     has_run ? "failed_check" : case_status_name(after->status),
                                     "pass", json_text(after->failed_pass), "message",
                                     json_text(has_run ? NULL : after->message), "is_new",
                                     before && case_result_passes(before), "checks", checks));
    return failure;
}

static void add_unchecked(json_t *list, const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks) {
        if (!check_obstacle(check))
            continue;
        json_t *row = name_case(result);
        json_object_set_new(row, "name", json_text(check->name));
        json_object_set_new(row, "message", json_text(check_obstacle(check)));
        json_array_append_new(list, row);
    }
}

static bool reaches_threshold(const Change *row)
{
    return fabs(change_delta(row)) >= row->threshold;
}

static char *key_of(const Change *row)
{
    return g_strjoin("\n", row->pipeline, row->model, row->pass, row->metric,
                     change_delta(row) > 0 ? "rose" : "fell", NULL);
}

static GHashTable *proven_changes(const GPtrArray *findings)
{
    GHashTable *proven = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Finding, finding, findings)
        FOR_EACH (const Change, row, finding->series)
            if (finding->kind != FINDING_UNSTABLE && finding->state != FINDING_WITHDRAWN &&
                row->threshold != NAMES_ONLY && reaches_threshold(row))
                g_hash_table_add(proven, key_of(row));
    return proven;
}

/* Most revisions are measured once, which cannot confirm anything. */
static void confirm_by_findings(const Collection *collection, GPtrArray *rows)
{
    FOR_EACH (Change, row, rows) {
        g_autofree char *key = reaches_threshold(row) ? key_of(row) : NULL;
        if (key && g_hash_table_contains(collection->proven, key))
            row->direction = change_delta(row) > 0 ? DIRECTION_SLOWER : DIRECTION_FASTER;
    }
}

/* Judges the one metric as a run would, and also where a run does not judge it at all. */
static GPtrArray *compare_case(Collection *collection, const CaseResult *before,
                               const CaseResult *after)
{
    const char *metric = collection->filter.metric;
    const PipelineConfig *config = config_pipeline(collection->config, after->pipeline);
    /* Stored repeats were not taken in turn, so they prove nothing of what load can move. */
    Criteria criteria = {config ? config->thresholds : NULL,
                         collection->case_count * after->series->len,
                         metric_find(metric)->is_steady ? REPEATS_FOR_ALARM : G_MAXUINT};
    double threshold = criteria_threshold(&criteria, after->counters, metric);
    collection->is_judged |= threshold > 0;
    if (threshold <= 0)
        threshold = metric_find(metric)->threshold > 0 ? metric_find(metric)->threshold
                                                       : FALLBACK_THRESHOLD;
    double none = 0;
    g_autoptr(GHashTable) thresholds = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Series, series, after->series)
        if (!*series->pass)
            g_hash_table_insert(thresholds, series->metric,
                                g_str_equal(series->metric, metric) ? &threshold : &none);
    criteria.thresholds = thresholds;
    return compare_results(before, after, &criteria);
}

static void add_case(const char *machine, const CaseResult *before, const CaseResult *after,
                     gpointer data)
{
    Collection *collection = data;
    const SeriesFilter *filter = &collection->filter;
    if (!case_result_passes(after))
        json_array_append_new(collection->failures, describe_failure(before, after));
    add_unchecked(collection->unchecked, after);
    if (after->status != CASE_OK || !filter->metric ||
        !case_result_find(after, TOTAL, filter->metric))
        return;
    g_autoptr(GPtrArray) rows = before && before->status == CASE_OK
                                    ? compare_case(collection, before, after)
                                    : change_list_new();
    if (rows->len == 0) {
        json_array_append_new(collection->unpaired, name_case(after));
        return;
    }
    confirm_by_findings(collection, rows);
    pass_sums_add(collection->sums, rows);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH (Change, row, rows)
        if (!filter->pass || g_str_equal(row->pass, filter->pass))
            g_ptr_array_add(shown, row);
    if (shown->len == 0)
        return;
    json_t *row = changes_case(shown);
    json_object_set_new(row, "machine", json_text(machine));
    json_array_append_new(collection->cases, row);
}

/* How many cases have each verdict, and whether they come from several machines. */
static json_t *count_cases(const json_t *cases)
{
    json_t *counts =
        json_pack("{si si si si}", "slower", 0, "faster", 0, "unconfirmed", 0, "noise", 0);
    const json_t *machine = json_object_get(json_array_get(cases, 0), "machine");
    size_t i;
    json_t *row;
    json_array_foreach (cases, i, row) {
        json_t *count = json_object_get(counts, json_get_text(row, "verdict"));
        json_integer_set(count, json_integer_value(count) + 1);
        if (!json_equal(machine, json_object_get(row, "machine")))
            json_object_set_new(counts, "has_machines", json_true());
    }
    return counts;
}

static json_t *list_rows(json_t *rows, const json_t *query, bool has_base)
{
    bool shows_all = g_strcmp0(json_get_text(query, "show"), "changed") != 0;
    json_t *shown = json_array();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        if (!has_base)
            json_object_set(row, "weight", json_object_get(row, "after"));
        if (shows_all || json_is_true(json_object_get(row, "moved")))
            json_array_append(shown, row);
    }
    return listing_new(shown, query, ROWS_ON_A_PAGE);
}

/* Exponents and fractions are no amounts, and have their own page. */
static json_t *amount_metrics(const Project *project, SeriesFilter *filter, const char *hash)
{
    json_t *metrics = part_metrics(project, filter, hash);
    for (size_t i = json_array_size(metrics); i-- > 0;) {
        const char *name = json_get_text(json_array_get(metrics, i), "name");
        if (metric_find(name)->unit != UNIT_EXPONENT && metric_find(name)->unit != UNIT_FRACTION)
            continue;
        filter->metric = filter->metric == name ? NULL : filter->metric;
        json_array_remove(metrics, i);
    }
    if (!filter->metric)
        filter->metric = json_get_text(json_array_get(metrics, 0), "name");
    return metrics;
}

json_t *part_figures(const Project *project, const char *base, const char *head,
                     const GPtrArray *findings, const json_t *query)
{
    SeriesFilter filter = {json_get_text(query, "pipeline"), json_get_text(query, "model"), TOTAL,
                           json_get_text(query, "metric")};
    json_t *metrics = amount_metrics(project, &filter, head);
    filter.pass = json_get_text(query, "pass");
    g_autoptr(PassSums) sums = pass_sums_new();
    g_autoptr(json_t) cases = json_array();
    g_autoptr(GHashTable) proven = proven_changes(findings);
    Collection collection = {.proven = proven,
                             .config = project->config,
                             .filter = filter,
                             .sums = sums,
                             .cases = cases,
                             .failures = json_array(),
                             .unchecked = json_array(),
                             .unpaired = json_array()};
    size_t i;
    json_t *metric;
    json_array_foreach (metrics, i, metric)
        if (json_get_text(metric, "name") == filter.metric)
            collection.case_count = json_integer_value(json_object_get(metric, "cases"));
    store_visit_pairs(project->store, base ? base : head, head, &filter, add_case, &collection);

    bool is_by_pass = g_strcmp0(json_get_text(query, "by"), "pass") == 0;
    g_autoptr(json_t) rows = is_by_pass ? pass_sums_rows(sums) : json_incref(cases);
    return json_pack("{so so sb sb sb so so so so so so so}", "metrics", metrics, "metric",
                     json_text(filter.metric), "is_judged", collection.is_judged, "has_base",
                     base != NULL, "by_pass", is_by_pass, "total", pass_sums_total(sums), "counts",
                     count_cases(cases), "waterfall", pass_sums_waterfall(sums), "table",
                     list_rows(rows, query, base), "failures",
                     listing_first(collection.failures, LISTED_FAILURES), "unchecked",
                     listing_first(collection.unchecked, LISTED_FAILURES), "unpaired",
                     listing_first(collection.unpaired, LISTED_FAILURES));
}
