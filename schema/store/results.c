#include "schema/store/results.h"

#include "schema/base/each.h"
#include "schema/series_key.h"
#include "schema/store/figures.h"
#include "schema/store/inputs.h"
#include "schema/store/query.h"
#include "schema/store/revisions.h"

gint64 store_case_id(Store *store, const char *pipeline, const char *model, const char *definition)
{
    gint64 id = query_integer(store, "find_case", "sss", pipeline, model, definition);
    return id ? id : query_integer(store, "add_case", "sss", pipeline, model, definition);
}

gint64 store_add_run(Store *store, const char *hash, const char *machine, const char *import_digest)
{
    gint64 machine_id = query_integer(store, "add_machine", "s", machine);
    gint64 revision = store_revision_id(store, hash);
    gint64 run = query_integer(store, "add_run", "iis", revision, machine_id, import_digest);
    query_integer(store, "rank_by_run", "ii", revision, run);
    return run;
}

void store_set_sitting(Store *store, gint64 run, gint64 sitting, const char *partner)
{
    query_integer(store, "set_sitting", "iii", run, sitting, store_revision_id(store, partner));
}

static gint64 track_id(Store *store, gint64 run, const CaseResult *result, bool *is_new)
{
    gint64 case_id = store_case_id(store, result->pipeline, result->model, result->definition);
    gint64 id = query_integer(store, "find_track", "iis", case_id, run, result->counters);
    *is_new = !id;
    return id ? id : query_integer(store, "add_track", "iis", case_id, run, result->counters);
}

static gint64 toolchain_id(Store *store, const char *digest)
{
    gint64 id = query_integer(store, "find_toolchain", "s", digest);
    return id ? id : query_integer(store, "add_toolchain", "s", digest);
}

/* The result's series by slot, with NULL for those that it lacks. New ones get the next slots. */
static GPtrArray *arrange(Store *store, gint64 track, const CaseResult *result)
{
    GPtrArray *slots = g_ptr_array_sized_new(result->series->len);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    guint placed = 0;
    for (sqlite3_stmt *row = query_rows(store, "track_slots", "i", track);
         query_next(store, row);) {
        const Series *series = case_result_find(result, column_text(row, 0), column_text(row, 1));
        int slot = sqlite3_column_int(row, 2);
        g_ptr_array_set_size(slots, MAX((int)slots->len, slot + 1));
        slots->pdata[slot] = (gpointer)series;
        placed += series != NULL;
        if (series && g_strcmp0(column_text(row, 3), case_result_parent(result, series->pass)) != 0)
            g_ptr_array_add(moved, (gpointer)series);
    }
    FOR_EACH (const Series, series, moved)
        query_integer(store, "set_parent", "iss", track, series->pass,
                      case_result_parent(result, series->pass));
    if (placed == result->series->len)
        return slots;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slots->len; i++)
        g_hash_table_add(known, slots->pdata[i]);
    FOR_EACH (Series, series, result->series) {
        if (g_hash_table_contains(known, series))
            continue;
        query_integer(store, "add_series", "issns", track, series->pass, series->metric,
                      (int)slots->len, case_result_parent(result, series->pass));
        g_ptr_array_add(slots, series);
    }
    return slots;
}

bool store_add_result(Store *store, gint64 run, const CaseResult *result, const char *toolchain)
{
    bool is_first;
    gint64 track = track_id(store, run, result, &is_first);
    g_autoptr(GPtrArray) slots = arrange(store, track, result);
    g_autofree char *figures = figures_write(slots);
    gint64 inputs = result->inputs ? store_input_list(store, result->inputs) : result->input_list;
    query_integer(store, "add_result", "iiisssnsii", run, track, toolchain_id(store, toolchain),
                  case_status_name(result->status), result->message, result->failed_pass,
                  result->checks->len > 0, figures, inputs, result->output);
    FOR_EACH (const Check, check, result->checks)
        query_integer(store, "add_check", "iisnsn", run, track, check->name, check->ok,
                      check->message, check->blames_machine);
    return is_first;
}

/* A result whose figures are yet to get their names. */
typedef struct {
    CaseResult *result;
    Figures figures;
} Reading;

/* Columns of the statements `result` and `result_pairs`. */
enum {
    TRACK_COLUMN = 4,
    RESULT_COLUMN = 5,
    BASE_COLUMN = 12,
};

/* The result's own columns start at `first`, and are NULL if there is none. */
static void start_reading(Store *store, sqlite3_stmt *row, int first, Reading *reading)
{
    gint64 run = sqlite3_column_int64(row, first);
    if (!run)
        return;
    reading->result = case_result_new(column_text(row, 0), column_text(row, 1), column_text(row, 2),
                                      column_text(row, 3));
    CaseStatus status = CASE_UNMEASURED;
    case_status_parse(column_text(row, first + 1), &status);
    case_result_set_status(reading->result, status, column_text(row, first + 2),
                           column_text(row, first + 3));
    reading->result->input_list = sqlite3_column_int64(row, first + 6);
    figures_read(&reading->figures, column_text(row, first + 4), G_MAXUINT);
    if (!sqlite3_column_int(row, first + 5))
        return;
    gint64 track = sqlite3_column_int64(row, TRACK_COLUMN);
    sqlite3_stmt *check = query_rows(store, "result_checks", "ii", run, track);
    while (query_next(store, check))
        case_result_add_check(reading->result, column_text(check, 0), sqlite3_column_int(check, 1),
                              column_text(check, 2))
            ->blames_machine = sqlite3_column_int(check, 3);
}

static void start_reading_at(Store *store, gint64 run, gint64 track, Reading *reading)
{
    for (sqlite3_stmt *row = query_rows(store, "result", "ii", run, track); query_next(store, row);)
        start_reading(store, row, RESULT_COLUMN, reading);
}

static void finish_readings(Store *store, gint64 track, Reading *readings, guint count)
{
    for (sqlite3_stmt *row = query_rows(store, "track_slots", "i", track);
         query_next(store, row);) {
        const char *pass = column_text(row, 0);
        const char *metric = column_text(row, 1);
        guint slot = sqlite3_column_int(row, 2);
        for (guint i = 0; i < count; i++) {
            Samples samples = figures_at(&readings[i].figures, slot);
            case_result_add_all(readings[i].result, pass, metric, samples.values, samples.count);
            if (samples.count > 0)
                case_result_set_parent(readings[i].result, pass, column_text(row, 3));
        }
    }
    for (guint i = 0; i < count; i++)
        figures_clear(&readings[i].figures);
}

CaseResult *store_track_result(Store *store, gint64 run, gint64 track)
{
    Reading reading = {0};
    start_reading_at(store, run, track, &reading);
    finish_readings(store, track, &reading, 1);
    return reading.result;
}

/* Of a row that starts with a run and a track. */
static CaseResult *read_result(Store *store, sqlite3_stmt *row)
{
    return store_track_result(store, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1));
}

static void stored_result_free(gpointer data)
{
    StoredResult *stored = data;
    case_result_free(stored->result);
    g_free(stored->partner);
    g_free(stored);
}

GPtrArray *store_results(Store *store, const char *hash, const Terms *terms)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(stored_result_free);
    sqlite3_stmt *row = query_rows(store, "results_under", "ssiss", hash, terms->machine,
                                   terms->case_id, terms->counters, terms->toolchain);
    while (query_next(store, row)) {
        StoredResult stored = {read_result(store, row), .sitting = sqlite3_column_int64(row, 2)};
        if (!stored.result)
            continue;
        stored.partner = column_copy(row, 3);
        stored.result->output = sqlite3_column_int64(row, 4);
        g_ptr_array_add(all, g_memdup2(&stored, sizeof stored));
    }
    return all;
}

gint64 store_output(Store *store, const char *hash, gint64 track)
{
    return query_integer(store, "latest_output", "si", hash, track);
}

GPtrArray *store_documents(Store *store, const char *hash, const SeriesFilter *filter, Page cases)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)result_document_free);
    ResultDocument *document = NULL;
    sqlite3_stmt *row = query_rows(store, "revision_results", "sssnn", hash, filter->pipeline,
                                   filter->model, cases.limit, cases.offset);
    while (query_next(store, row)) {
        const char *machine = column_text(row, 2);
        if (!document || !g_str_equal(document->machine, machine)) {
            document = result_document_new(hash, machine);
            g_ptr_array_add(documents, document);
        }
        CaseResult *result = read_result(store, row);
        if (result)
            g_ptr_array_add(document->cases, result);
    }
    return documents;
}

/* Whether no later run of the machine had the row's case. */
static bool is_latest(GHashTable *seen, const char *machine, sqlite3_stmt *row)
{
    SeriesKey key = {.pipeline = column_text(row, 0),
                     .model = column_text(row, 1),
                     .counters = column_text(row, 2),
                     .machine = machine};
    return series_table_put(seen, key, NULL);
}

static gint64 latest_run_alike(Store *store, const char *hash, gint64 track, gint64 inputs)
{
    gint64 run = 0;
    for (sqlite3_stmt *row = query_rows(store, "runs_of_track", "si", hash, track);
         query_next(store, row);)
        if (!run && !store_input_lists_clash(store, inputs, sqlite3_column_int64(row, 1)))
            run = sqlite3_column_int64(row, 0);
    return run;
}

/* The row has the base's latest run. A case that this lacks, or has with other inputs, may be in an
 * earlier one. */
static void read_pair(Store *store, sqlite3_stmt *row, const char *base, Reading *sides)
{
    gint64 track = sqlite3_column_int64(row, TRACK_COLUMN);
    start_reading(store, row, RESULT_COLUMN, &sides[1]);
    gint64 inputs = sqlite3_column_int64(row, RESULT_COLUMN + 6);
    if (!store_input_lists_clash(store, inputs, sqlite3_column_int64(row, BASE_COLUMN + 6)))
        start_reading(store, row, BASE_COLUMN, &sides[0]);
    if (!sides[0].result)
        start_reading_at(store, latest_run_alike(store, base, track, inputs), track, &sides[0]);
    finish_readings(store, track, sides, 2);
}

void store_visit_pairs(Store *store, const char *base, const char *head, const SeriesFilter *filter,
                       VisitPair *visit, gpointer data)
{
    g_autoptr(GHashTable) seen = series_table_new(NULL);
    sqlite3_stmt *run = query_rows(store, "runs_with_base", "ss", head, base);
    while (query_next(store, run)) {
        const char *machine = column_text(run, 1);
        bool is_one_of_several = sqlite3_column_int(run, 2);
        sqlite3_stmt *row =
            query_rows(store, "result_pairs", "iiss", (gint64)sqlite3_column_int64(run, 0),
                       (gint64)sqlite3_column_int64(run, 3), filter->pipeline, filter->model);
        while (query_next(store, row)) {
            if (is_one_of_several && !is_latest(seen, machine, row))
                continue;
            Reading sides[2] = {0};
            read_pair(store, row, base, sides);
            visit(machine, sides[0].result, sides[1].result, data);
            case_result_free(sides[0].result);
            case_result_free(sides[1].result);
        }
    }
}

json_t *store_runs(Store *store, Page page)
{
    json_t *runs = json_array();
    sqlite3_stmt *row = query_rows(store, "runs", "nn", page.limit, page.offset);
    while (query_next(store, row))
        json_array_append_new(
            runs, json_pack("{sI so so so sb si}", "id", (json_int_t)sqlite3_column_int64(row, 0),
                            "revision", json_text(column_text(row, 1)), "machine",
                            json_text(column_text(row, 2)), "created",
                            json_time(sqlite3_column_int64(row, 3)), "imported",
                            sqlite3_column_int(row, 4), "cases", sqlite3_column_int(row, 5)));
    return runs;
}
