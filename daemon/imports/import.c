#include "daemon/imports/import.h"

#include "daemon/alerts/announce.h"
#include "daemon/findings/decide.h"
#include "daemon/imports/order.h"
#include "daemon/imports/runs.h"
#include "reports/judge/tell.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/store/revisions.h"
#include "schema/store/told.h"

enum {
    NEWS_REVISIONS = 30 /* a change in cost further back than this is history, and is not alerted */
};

static bool check_document(const ResultDocument *document, GError **error)
{
    if (!document->revision || !*document->revision || !document->machine)
        return fail(error, ERROR_INPUT, "the results name no %s",
                    document->machine ? "revision" : "machine");
    g_autoptr(GHashTable) seen = series_table_new(NULL);
    FOR_EACH (const CaseResult, result, document->cases) {
        SeriesKey key = {
            .pipeline = result->pipeline, .model = result->model, .counters = result->counters};
        if (!series_table_put(seen, key, NULL))
            return fail(error, ERROR_INPUT, "revision %s holds %s on %s twice", document->revision,
                        result->pipeline, result->model);
    }
    return true;
}

/* A result that opens a series of its own is compared with nothing, whatever came before it. */
static void note_comparison(Store *store, const char *machine, const CaseResult *result,
                            Verdict *verdict)
{
    g_auto(GStrv) nearest = store_nearest_track(store, machine, result);
    const char *reason = !*nearest ? NO_EARLIER_RESULT
                         : !g_str_equal(nearest[0], machine)
                             ? "its earlier results are of another machine; where hosts are alike, "
                               "give them one name with --machine"
                         : !g_str_equal(nearest[1], result->counters)
                             ? "its earlier results are of another counter source"
                             : "its earlier results are of another definition";
    verdict_leave_out(verdict, result->pipeline, result->model, reason);
}

static void add_document(Imports *imports, const ResultDocument *document, Verdict *verdict)
{
    Store *store = imports->store;
    g_autofree char *digest = result_document_digest(document);
    gint64 run = store_add_run(store, document->revision, document->machine, digest);
    if (!run)
        return;
    g_hash_table_insert(imports->documents, g_memdup2(&run, sizeof run), (gpointer)document);
    FOR_EACH (const CaseResult, result, document->cases) {
        if (store_add_result(store, run, result, ""))
            note_comparison(store, document->machine, result, verdict);
        else
            verdict->compared++;
    }
}

static Branch *branch_of(const GPtrArray *runs)
{
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const ImportedRun, run, runs)
        if (hashes->len == 0 || !g_str_equal(hashes->pdata[hashes->len - 1], run->hash))
            g_ptr_array_add(hashes, g_strdup(run->hash));
    return branch_new(hashes);
}

static void tell_news(const Config *config, const Imports *imports)
{
    const Line *line = imports->line;
    g_autoptr(GPtrArray) books = g_ptr_array_new();
    FOR_EACH (const Track, track, line->tracks)
        g_ptr_array_add(books,
                        series_table_get(imports->books, (SeriesKey){track->pipeline, track->model,
                                                                     .machine = track->machine}));
    g_autoptr(GPtrArray) tellings = tell(line, books, NULL);
    FOR_EACH (const Telling, telling, tellings) {
        Told *told = telling->told;
        FindingKind kind = told->finding->kind;
        store_save_told(imports->store, told);
        if ((kind == FINDING_SLOWDOWN || kind == FINDING_DRIFT) &&
            told->high + NEWS_REVISIONS <= line->head &&
            !(telling->known && telling->known->finding->announced))
            store_announce_finding(imports->store, told->finding, NOT_NEWS);
    }
    announce_findings(config, imports->store);
}

static void judge(const Config *config, Imports *imports)
{
    order_rank_the_rest(imports->store);
    g_autoptr(GPtrArray) runs = imports->runs = store_imported_runs(imports->store);
    g_autoptr(Line) line = imports->line = line_new(ORIGIN_IMPORT, branch_of(runs));
    g_autoptr(GStringChunk) names = imports->names = g_string_chunk_new(4096);
    g_autoptr(GHashTable) books = imports->books = series_table_new((GDestroyNotify)books_free);
    imports_find_failures(imports);
    imports_find_costs(imports);
    if (line->tracks->len > 0)
        tell_news(config, imports);
    g_clear_pointer(&imports->told, g_hash_table_unref);
}

int import_documents(const Config *config, Store *store, History *history,
                     const GPtrArray *documents, Verdict *verdict, GError **error)
{
    FOR_EACH (const ResultDocument, document, documents)
        if (!check_document(document, error))
            return -1;
    if (history && !order_place_commits(store, history, documents, error))
        return -1;
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Imports imports = {.store = store, .documents = added};
    store_begin(store);
    FOR_EACH (const ResultDocument, document, documents)
        add_document(&imports, document, verdict);
    judge(config, &imports);
    return store_commit(store, error) && findings_list_commits(store, history, error)
               ? (int)g_hash_table_size(added)
               : -1;
}
