/* A case's imported results on one machine show where each of its failures starts and ends. They
 * may come in any order, so they are gone through again from the oldest new one on. */
#include "daemon/imports/runs.h"

#include "reports/judge/failure_steps.h"
#include "schema/base/each.h"
#include "schema/store/told.h"

/* Of several results at a revision, the last counts. Yields whether it says something of every
 * failure. */
static bool add_point(const Imports *imports, Track *track, const ImportedRun *run)
{
    int position = branch_position(imports->line->branch, run->hash);
    g_autoptr(CaseResult) result =
        g_str_equal(run->machine, track->machine) && !track_find(track, position)
            ? store_worst_result(imports->store, run->id, track->pipeline, track->model)
            : NULL;
    if (!result)
        return false;
    runs_add(&track_point(track, position)->own, result, true);
    FOR_EACH (const Check, check, result->checks)
        if (check_obstacle(check))
            return false;
    return result->status == CASE_OK;
}

/* `first` is the position of its oldest new result. What was told of the time before its points
 * stands for them. */
static void find_steps(Imports *imports, SeriesKey key, int first)
{
    Books *books = imports_books(imports, key);
    Track *track = books->track;
    int oldest = 0;
    for (guint i = imports->runs->len; i-- > 0 && !oldest;) {
        const ImportedRun *run = imports->runs->pdata[i];
        int position = branch_position(imports->line->branch, run->hash);
        oldest = add_point(imports, track, run) && position < first ? position : 0;
    }
    const GPtrArray *all = imports_told(imports, key);
    FOR_EACH (ToldStep, told, all) {
        if (!finding_is_failure(told->told->finding) ||
            (told->fixed != NOWHERE && told->fixed <= oldest))
            continue;
        told->fixed = NOWHERE;
        g_hash_table_add(books->answered, told);
        if (told->high != NOWHERE && told->high <= oldest && oldest > 0)
            g_ptr_array_add(track->told, told);
    }
    failure_steps_find(imports->line, books);
}

static SeriesKey key_of(const ResultDocument *document, const CaseResult *result)
{
    return (SeriesKey){
        .pipeline = result->pipeline, .model = result->model, .machine = document->machine};
}

/* The keys of the cases that have ever failed, in the new runs too. */
static GHashTable *find_failing(const Imports *imports)
{
    GHashTable *failing = store_imported_failures(imports->store);
    FOR_EACH (const ImportedRun, run, imports->runs) {
        const ResultDocument *document = imports_document(imports, run);
        if (!document)
            continue;
        FOR_EACH (const CaseResult, result, document->cases)
            if (!case_result_passes(result) || result_is_empty(result))
                series_table_put(failing, key_of(document, result), NULL);
    }
    return failing;
}

void imports_find_failures(Imports *imports)
{
    g_autoptr(GHashTable) failing = find_failing(imports);
    FOR_EACH (const ImportedRun, run, imports->runs) {
        const ResultDocument *document = imports_document(imports, run);
        if (!document || g_hash_table_size(failing) == 0)
            continue;
        FOR_EACH (const CaseResult, result, document->cases) {
            SeriesKey key = key_of(document, result);
            if (g_hash_table_remove(failing, &key))
                find_steps(imports, key, branch_position(imports->line->branch, run->hash));
        }
    }
}
