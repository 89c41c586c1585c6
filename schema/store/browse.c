#include "schema/store/browse.h"

#include "schema/metric.h"
#include "schema/store/query.h"

GStrv store_pipeline_names(Store *store)
{
    GPtrArray *names = query_texts(store, "measured_pipelines", "");
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static void metric_cases_free(gpointer data)
{
    g_free(((MetricCases *)data)->name);
    g_free(data);
}

static int in_table_order(gconstpointer left, gconstpointer right)
{
    const Metric *a = metric_find((*(MetricCases *const *)left)->name);
    const Metric *b = metric_find((*(MetricCases *const *)right)->name);
    return (a > b) - (a < b);
}

GPtrArray *store_metrics(Store *store, const SeriesFilter *filter, const char *hash)
{
    GPtrArray *metrics = g_ptr_array_new_with_free_func(metric_cases_free);
    sqlite3_stmt *row = query_rows(store, "measured_metrics", "ssss", filter->pipeline,
                                   filter->model, filter->pass, hash);
    while (query_next(store, row)) {
        MetricCases metric = {column_copy(row, 0), sqlite3_column_int(row, 1)};
        g_ptr_array_add(metrics, g_memdup2(&metric, sizeof metric));
    }
    g_ptr_array_sort(metrics, in_table_order);
    return metrics;
}

static void timeline_entry_free(gpointer data)
{
    TimelineEntry *entry = data;
    g_free(entry->hash);
    g_free(entry->subject);
    g_free(entry);
}

GPtrArray *store_timeline(Store *store)
{
    GPtrArray *timeline = g_ptr_array_new_with_free_func(timeline_entry_free);
    for (sqlite3_stmt *row = query_rows(store, "timeline", ""); query_next(store, row);) {
        TimelineEntry entry = {column_copy(row, 0), column_copy(row, 1), sqlite3_column_int(row, 2),
                               sqlite3_column_int64(row, 3)};
        g_ptr_array_add(timeline, g_memdup2(&entry, sizeof entry));
    }
    return timeline;
}

gint64 store_shared_cases(Store *store, const char *base, const char *head)
{
    return query_integer(store, "shared_cases", "ss", base, head);
}

char *store_judged_against(Store *store, const char *hash)
{
    return query_text(store, "judged_against", "s", hash);
}

gint64 store_last_verdict_on(Store *store, const char *hash)
{
    return query_integer(store, "last_verdict_on", "s", hash);
}

GPtrArray *store_finding_marks(Store *store, const SeriesFilter *filter)
{
    GPtrArray *marks = findings_new();
    sqlite3_stmt *row = query_rows(store, "finding_marks", "ssss", filter->pipeline, filter->model,
                                   filter->pass, filter->metric);
    while (query_next(store, row)) {
        Finding *mark =
            finding_new(name_index(FINDING_KINDS, column_text(row, 1)), NULL, column_text(row, 3));
        mark->id = sqlite3_column_int64(row, 0);
        mark->state = name_index(FINDING_STATES, column_text(row, 2));
        g_ptr_array_add(marks, mark);
    }
    return marks;
}

static GPtrArray *read_revisions(Store *store, sqlite3_stmt *row)
{
    GPtrArray *revisions = g_ptr_array_new_with_free_func((GDestroyNotify)revision_free);
    while (query_next(store, row)) {
        Revision revision = {.hash = column_copy(row, 0),
                             .subject = column_copy(row, 1),
                             .author = column_copy(row, 2),
                             .committed = sqlite3_column_int64(row, 3)};
        g_ptr_array_add(revisions, g_memdup2(&revision, sizeof revision));
    }
    return revisions;
}

GPtrArray *store_finding_commits(Store *store, gint64 finding)
{
    return read_revisions(store, query_rows(store, "finding_commits", "i", finding));
}

GPtrArray *store_search_revisions(Store *store, const char *text, int limit)
{
    return read_revisions(store, query_rows(store, "search_revisions", "sn", text, limit));
}

static void name_match_free(gpointer data)
{
    NameMatch *match = data;
    g_free(match->pipeline);
    g_free(match->name);
    g_free(match);
}

static GPtrArray *read_matches(Store *store, sqlite3_stmt *row)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(name_match_free);
    while (query_next(store, row)) {
        NameMatch match = {column_copy(row, 0), column_copy(row, 1), sqlite3_column_int(row, 2)};
        g_ptr_array_add(matches, g_memdup2(&match, sizeof match));
    }
    return matches;
}

GPtrArray *store_search_passes(Store *store, const char *text, int limit)
{
    return read_matches(store, query_rows(store, "search_passes", "sn", text, limit));
}

GPtrArray *store_search_models(Store *store, const char *text, int limit)
{
    return read_matches(store, query_rows(store, "search_cases", "sn", text, limit));
}
