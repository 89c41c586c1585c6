/* A case's imported results on one machine show where each of its failures starts and ends. They
 * may come in any order, so that evidence is drawn again from the oldest new result on. */
#include "daemon/imports/runs.h"

#include "reports/judge/failure.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/store/evidence.h"

/* One case on one machine, while its results are gone through. */
typedef struct {
    const Runs *runs;
    SeriesKey key;
    GPtrArray *standing; /* Evidence: the start of each failure that has not ended */
    const char *good;    /* the revision of the last result before the one at hand */
} Walk;

static const ImportedRun *run_at(const Runs *runs, int place)
{
    return runs->runs->pdata[place];
}

/* NULL unless the run has a result of the case that says something. */
static CaseResult *result_at(const Walk *walk, int place)
{
    const ImportedRun *run = run_at(walk->runs, place);
    return g_str_equal(run->machine, walk->key.machine)
               ? store_worst_result(walk->runs->store, run->id, walk->key.pipeline, walk->key.model)
               : NULL;
}

static bool stands(const Walk *walk, Failure failure)
{
    FOR_EACH (const Evidence, start, walk->standing)
        if (failure_is_of(failure, start))
            return true;
    return false;
}

static void add_standing(const Walk *walk, Failure failure)
{
    g_ptr_array_add(walk->standing, failure_end(failure, walk->key.pipeline, walk->key.model));
}

/* Another tool's size of 0 need not be an output that went missing. */
static void judge_result(const Walk *walk, const char *hash, const CaseResult *result,
                         bool had_output)
{
    for (guint i = walk->standing->len; i-- > 0;) {
        const Evidence *start = walk->standing->pdata[i];
        if (failure_presence(failure_of(start), result) == PRESENCE_ABSENT)
            runs_add_evidence(walk->runs, g_ptr_array_steal_index(walk->standing, i),
                              walk->key.machine, walk->good, hash);
    }
    g_autoptr(GArray) shown = failures_shown(result);
    for (guint i = 0; i < shown->len; i++) {
        Failure failure = g_array_index(shown, Failure, i);
        if (stands(walk, failure) || (!had_output && failure_is_lost_output(failure)))
            continue;
        runs_add_evidence(walk->runs, failure_start(failure, result), walk->key.machine, walk->good,
                          hash);
        add_standing(walk, failure);
    }
}

/* Retires the evidence from the revision at `first` on, and notes what stands before it. */
static void rewind_evidence(const Walk *walk, int first)
{
    const Runs *runs = walk->runs;
    g_autoptr(GPtrArray) all = store_case_evidence(runs->store, ORIGIN_IMPORT, walk->key);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    FOR_EACH (Evidence, evidence, all) {
        if (!evidence_is_failure(evidence) || g_strcmp0(evidence->machine, walk->key.machine) != 0)
            continue;
        int place = runs_place(runs, evidence->bad);
        if (place == NOWHERE || place >= first)
            store_retire_evidence(runs->store, evidence);
        else
            g_ptr_array_add(earlier, evidence);
    }
    g_autoptr(GPtrArray) debts = ledger_debts(earlier, NULL);
    FOR_EACH (const Debt, debt, debts)
        if (!debt->paid_by)
            add_standing(walk, failure_of(debt->cause));
}

static void judge_case(const Runs *runs, SeriesKey key, int first)
{
    while (first > 0 && g_str_equal(run_at(runs, first - 1)->hash, run_at(runs, first)->hash))
        first--;
    g_autoptr(GPtrArray) standing = evidence_list_new();
    Walk walk = {runs, key, standing, NULL};
    rewind_evidence(&walk, first);
    const char *last = NULL;
    bool had_output = false;
    for (int place = first - 1; place >= 0; place--) {
        g_autoptr(CaseResult) result = result_at(&walk, place);
        last = result && !last ? run_at(runs, place)->hash : last;
        had_output = result && result_has_output(result);
        if (result && result->status == CASE_OK)
            break;
    }
    for (int place = first; place < (int)runs->runs->len; place++) {
        g_autoptr(CaseResult) result = result_at(&walk, place);
        const char *hash = run_at(runs, place)->hash;
        if (!result)
            continue;
        if (g_strcmp0(last, hash) != 0)
            walk.good = last;
        judge_result(&walk, hash, result, had_output);
        had_output |= result_has_output(result);
        last = hash;
    }
}

static SeriesKey key_of(const ResultDocument *document, const CaseResult *result)
{
    return (SeriesKey){
        .pipeline = result->pipeline, .model = result->model, .machine = document->machine};
}

/* The keys of the cases that have ever failed, in the new runs too. */
static GHashTable *find_failing(const Runs *runs)
{
    GHashTable *failing = store_imported_failures(runs->store);
    FOR_EACH (const ImportedRun, run, runs->runs) {
        const ResultDocument *document = runs_document(runs, run);
        if (!document)
            continue;
        FOR_EACH (const CaseResult, result, document->cases)
            if (!case_result_passes(result) || result_is_empty(result))
                series_table_put(failing, key_of(document, result), NULL);
    }
    return failing;
}

void runs_judge_failures(const Runs *runs)
{
    g_autoptr(GHashTable) failing = find_failing(runs);
    g_autoptr(GHashTable) done = series_table_new(NULL);
    for (int place = 0; g_hash_table_size(failing) > 0 && place < (int)runs->runs->len; place++) {
        const ResultDocument *document = runs_document(runs, run_at(runs, place));
        if (!document)
            continue;
        FOR_EACH (const CaseResult, result, document->cases) {
            SeriesKey key = key_of(document, result);
            if (series_table_has(failing, key) && series_table_put(done, key, NULL))
                judge_case(runs, key, place);
        }
    }
}
