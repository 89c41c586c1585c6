#include "schema/store/imports.h"

#include "schema/store/query.h"

static void imported_run_free(gpointer data)
{
    ImportedRun *run = data;
    g_free(run->machine);
    g_free(run->hash);
    g_free(run);
}

GPtrArray *store_imported_runs(Store *store)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func(imported_run_free);
    for (sqlite3_stmt *row = query_rows(store, "imported_runs", ""); query_next(store, row);) {
        ImportedRun run = {sqlite3_column_int64(row, 0), column_copy(row, 1), column_copy(row, 2)};
        g_ptr_array_add(runs, g_memdup2(&run, sizeof run));
    }
    return runs;
}

void store_visit_figures(Store *store, gint64 run, VisitFigures *visit, gpointer data)
{
    Figures figures = {0};
    sqlite3_stmt *row =
        query_rows(store, "run_figures", "iii", run, (gint64)0, (gint64)G_MAXUINT32);
    while (query_next(store, row)) {
        figures_read(&figures, column_text(row, 1), G_MAXUINT);
        visit(sqlite3_column_int64(row, 0), &figures, data);
    }
    figures_clear(&figures);
}

CaseResult *store_worst_result(Store *store, gint64 run, const char *pipeline, const char *model)
{
    gint64 track = query_integer(store, "worst_track", "iss", run, pipeline, model);
    return track ? store_track_result(store, run, track) : NULL;
}

GStrv store_nearest_track(Store *store, const char *machine, const CaseResult *result)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    sqlite3_stmt *row = query_rows(store, "nearest_track", "sssss", result->pipeline, result->model,
                                   machine, result->counters, result->definition);
    while (query_next(store, row))
        g_strv_builder_add_many(names, column_text(row, 0), column_text(row, 1), NULL);
    return g_strv_builder_end(names);
}

static void unplaced_free(gpointer data)
{
    UnplacedRevision *revision = data;
    g_free(revision->name);
    g_free(revision);
}

GPtrArray *store_unplaced_imports(Store *store)
{
    GPtrArray *revisions = g_ptr_array_new_with_free_func(unplaced_free);
    for (sqlite3_stmt *row = query_rows(store, "unplaced_imports", ""); query_next(store, row);) {
        UnplacedRevision revision = {column_copy(row, 0), sqlite3_column_int64(row, 1),
                                     sqlite3_column_int64(row, 2)};
        g_ptr_array_add(revisions, g_memdup2(&revision, sizeof revision));
    }
    return revisions;
}

void store_rank_revision(Store *store, const char *name, gint64 rank)
{
    query_integer(store, "rank_revision", "si", name, rank);
}

void store_pass_by_commits(Store *store)
{
    query_integer(store, "pass_by_commits", "");
}

GBytes *store_watch(Store *store, gint64 track, char **hash)
{
    sqlite3_stmt *row = query_rows(store, "watch", "i", track);
    if (!query_next(store, row))
        return NULL;
    *hash = column_copy(row, 0);
    GBytes *state = g_bytes_new(sqlite3_column_blob(row, 1), sqlite3_column_bytes(row, 1));
    sqlite3_reset(row);
    return state;
}

void store_set_watch(Store *store, gint64 track, const char *hash, GBytes *state)
{
    query_integer(store, "set_watch", "isb", track, hash, state);
}
