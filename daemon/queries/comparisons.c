/* Two revisions side by side. Cases pass through one at a time, and only those rows stay in memory
 * that can still reach the page. */
#include "daemon/queries/answers.h"

#include "reports/judge/compare.h"
#include "reports/render/json.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

typedef struct {
    const Config *config;
    const SeriesFilter *filter;
    guint reach;        /* how many of the worst the page needs */
    Finding *worst;     /* holds them, since a finding can sort its series */
    const Change *last; /* of those, when they were last cut */
} Comparing;

static guint reach_of(Page page)
{
    return page.limit < 0 ? G_MAXINT : (guint)page.offset + page.limit;
}

static void cut_to(GPtrArray *list, guint length)
{
    g_ptr_array_set_size(list, (int)MIN(list->len, length));
}

/* Where no instructions were counted, as in another tool's results, every metric is compared. */
static GHashTable *thresholds_for_all(const Criteria *criteria, const CaseResult *result)
{
    GHashTable *thresholds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FOR_EACH (const Series, series, result->series) {
        if (*series->pass)
            continue;
        double threshold = criteria_threshold(criteria, "time", series->metric);
        if (threshold <= 0)
            threshold = metric_find(CPU_TIME)->threshold;
        g_hash_table_insert(thresholds, series->metric, g_memdup2(&threshold, sizeof threshold));
    }
    return thresholds;
}

static GPtrArray *compare_case(const Comparing *comparing, const CaseResult *before,
                               const CaseResult *after)
{
    const PipelineConfig *config = config_pipeline(comparing->config, after->pipeline);
    Criteria criteria = {.thresholds = config ? config->thresholds : NULL};
    bool is_foreign =
        !g_str_equal(after->counters, "time") && !case_result_repeats(after, INSTRUCTIONS);
    g_autoptr(GHashTable) for_all = is_foreign ? thresholds_for_all(&criteria, after) : NULL;
    criteria.thresholds = for_all ? for_all : criteria.thresholds;
    GPtrArray *rows = before ? compare_results(before, after, &criteria) : change_list_new();
    const SeriesFilter *filter = comparing->filter;
    for (guint i = rows->len; i-- > 0;) {
        const Change *row = rows->pdata[i];
        if ((filter->pass && !g_str_equal(filter->pass, row->pass)) ||
            (filter->metric && !g_str_equal(filter->metric, row->metric)))
            g_ptr_array_remove_index(rows, i);
    }
    return rows;
}

/* Spares most rows the sort: they move less than the last one that is sure of its place. */
static bool is_out_of_reach(const Change *row, const Change *last)
{
    return last && fabs(change_share(row)) <= fabs(change_share(last)) &&
           g_str_equal(row->metric, last->metric);
}

static void add_series(const char *machine G_GNUC_UNUSED, const CaseResult *before,
                       const CaseResult *after, gpointer data)
{
    Comparing *comparing = data;
    GPtrArray *kept = comparing->worst->series;
    g_autoptr(GPtrArray) rows = compare_case(comparing, before, after);
    FOR_EACH (const Change, row, rows)
        if (!is_out_of_reach(row, comparing->last))
            g_ptr_array_add(kept, change_copy(row));
    if (comparing->reach > 0 && kept->len / 2 > comparing->reach) {
        finding_sort_series(comparing->worst);
        cut_to(kept, comparing->reach);
        comparing->last = kept->pdata[kept->len - 1];
    }
}

json_t *answer_comparison(const Project *project, const char *base, const char *head,
                          const SeriesFilter *filter, Page page, GError **error)
{
    g_autoptr(Finding) all = finding_new(FINDING_NONE, base, head);
    Comparing comparing = {project->config, filter, reach_of(page), .worst = all};
    store_visit_pairs(project->store, base, head, filter, add_series, &comparing);
    if (!store_check(project->store, error))
        return NULL;
    finding_sort_series(all);
    cut_to(all->series, comparing.reach);
    json_t *rows = json_array();
    for (guint i = page.offset; i < all->series->len; i++)
        json_array_append_new(rows, change_to_json(all->series->pdata[i]));
    return rows;
}
