#include "daemon/imports/import.h"

#include "daemon/alerts/announce.h"
#include "daemon/findings/apply.h"
#include "daemon/imports/order.h"
#include "daemon/imports/runs.h"
#include "schema/each.h"
#include "schema/error.h"
#include "schema/store/evidence.h"
#include "schema/store/findings.h"
#include "schema/store/revisions.h"

enum {
    NEWS_REVISIONS = 30 /* a change in cost further back than this is history, and is not alerted */
};

const ResultDocument *runs_document(const Runs *runs, const ImportedRun *run)
{
    return g_hash_table_lookup(runs->documents, &run->id);
}

int runs_place(const Runs *runs, const char *hash)
{
    gpointer *slot = hash ? (gpointer *)g_hash_table_lookup(runs->places, hash) : NULL;
    return slot ? (int)(slot - runs->runs->pdata) : NOWHERE;
}

void runs_add_evidence(const Runs *runs, Evidence *evidence, const char *machine, const char *good,
                       const char *bad)
{
    evidence->origin = ORIGIN_IMPORT;
    evidence->machine = g_strdup(machine);
    evidence_set_range(evidence, good, bad);
    store_add_evidence(runs->store, evidence);
    evidence_free(evidence);
}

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

static void add_document(Runs *runs, const ResultDocument *document, Verdict *verdict)
{
    Store *store = runs->store;
    g_autofree char *digest = result_document_digest(document);
    gint64 run = store_add_run(store, document->revision, document->machine, digest);
    if (!run)
        return;
    g_hash_table_insert(runs->documents, g_memdup2(&run, sizeof run), (gpointer)document);
    FOR_EACH (const CaseResult, result, document->cases) {
        if (store_add_result(store, run, result, ""))
            note_comparison(store, document->machine, result, verdict);
        else
            verdict->compared++;
    }
}

static void keep_quiet_about_the_past(const Runs *runs, const GPtrArray *changed)
{
    int oldest_news = (int)runs->runs->len;
    for (int revisions = 0; oldest_news > 0 && revisions < NEWS_REVISIONS; oldest_news--)
        revisions += runs_place(runs, ((ImportedRun *)runs->runs->pdata[oldest_news - 1])->hash) ==
                     oldest_news - 1;
    FOR_EACH (const Finding, finding, changed) {
        g_autoptr(Finding) stored =
            (finding->kind == FINDING_SLOWDOWN || finding->kind == FINDING_DRIFT) &&
                    runs_place(runs, finding->bad) < oldest_news
                ? store_finding(runs->store, finding->id)
                : NULL;
        if (stored && !stored->announced)
            store_announce_finding(runs->store, finding, NOT_NEWS);
    }
}

static void judge(const Config *config, Runs *runs)
{
    Store *store = runs->store;
    order_rank_the_rest(store);
    g_autoptr(GPtrArray) all = runs->runs = store_imported_runs(store);
    g_autoptr(GHashTable) places = runs->places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->len; i++)
        g_hash_table_insert(places, ((ImportedRun *)all->pdata[i])->hash, (gpointer)&all->pdata[i]);
    runs_judge_failures(runs);
    runs_judge_costs(runs);
    if (!store_has_new_evidence(store, ORIGIN_IMPORT))
        return;
    g_autoptr(GPtrArray) changed = findings_reconcile(store, &(Scope){.origin = ORIGIN_IMPORT});
    keep_quiet_about_the_past(runs, changed);
    announce_findings(config, store);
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
    Runs runs = {.store = store, .documents = added};
    store_begin(store);
    FOR_EACH (const ResultDocument, document, documents)
        add_document(&runs, document, verdict);
    judge(config, &runs);
    return store_commit(store, error) && findings_list_commits(store, history, error)
               ? (int)g_hash_table_size(added)
               : -1;
}
