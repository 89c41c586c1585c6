#include "daemon/bisect/results.h"

#include "daemon/bisect/builds.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/judgements.h"

enum {
    /* Runs in a row without figures, before a case is taken to have none at a revision. A crash
     * is quick and may come and go, which a timeout or a fault of the machine is not. */
    CRASH_SETBACKS = 12,
    FLAKY_SETBACKS = 24, /* once some run of it has come through */
    OTHER_SETBACKS = 2,
};

static void results_free(gpointer data)
{
    Results *results = data;
    g_ptr_array_unref(results->checked);
    g_ptr_array_unref(results->unchecked);
    case_result_free(results->repeats);
    g_free(results->artifacts);
    g_free(results);
}

Results *results_of(const Work *work, const char *hash, const Case *item)
{
    GHashTable *by_case = g_hash_table_lookup(work->results, hash);
    if (!by_case) {
        by_case = g_hash_table_new_full(NULL, NULL, NULL, results_free);
        g_hash_table_insert(work->results, g_strdup(hash), by_case);
    }
    Results *results = g_hash_table_lookup(by_case, item);
    if (!results) {
        results = g_new0(Results, 1);
        results->checked = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
        results->unchecked = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
        g_hash_table_insert(by_case, (gpointer)item, results);
    }
    return results;
}

bool result_is_whole(const CaseResult *result, const Case *item)
{
    return result->status == CASE_OK && g_str_equal(result->counters, item->counters);
}

bool results_count_setback(Results *results, const CaseResult *setback)
{
    bool is_crash = setback->status == CASE_CRASHED || setback->status == CASE_FAILED;
    bool has_crashed = is_crash || results->setbacks >= OTHER_SETBACKS;
    results->has_run |= results->first || case_result_repeats(setback, WALL_TIME) > 0;
    guint for_crash = results->has_run ? FLAKY_SETBACKS : CRASH_SETBACKS;
    return ++results->setbacks >=
           (has_crashed && setback->status != CASE_TIMED_OUT ? for_crash : OTHER_SETBACKS);
}

/* Series of two counter sources are never compared, so its other revisions have to follow. */
static void fall_back(Work *work, Case *item, const char *hash)
{
    work_say(work, "%s on %s is counted with Valgrind", item->pipeline, item->model);
    case_fall_back(item);
    work_renew_terms(work, item);
    GHashTableIter each;
    const char *other;
    GHashTable *by_case;
    g_hash_table_iter_init(&each, work->results);
    while (g_hash_table_iter_next(&each, (gpointer *)&other, (gpointer *)&by_case))
        if (!g_str_equal(other, hash))
            work->has_fallen_back |= g_hash_table_remove(by_case, item);
}

static CaseResult *load(const Work *work, const char *hash, const Case *item, const char *counters)
{
    g_autoptr(CaseResult) result = store_result(work->store, hash, work->executor->machine,
                                                item->id, counters, item->toolchain);
    if (!result || result->status != CASE_OK ||
        !inputs_hold(work->executor->inputs, work->store, result->input_list))
        return NULL;
    FOR_EACH (const Check, check, result->checks)
        if (check->blames_machine)
            return NULL;
    return g_steal_pointer(&result);
}

CaseResult *results_stored(const Work *work, const char *hash, const Case *item)
{
    return load(work, hash, item, item->counters);
}

static bool take_stored(Work *work, const char *hash, Case *item, const char *source)
{
    g_autoptr(CaseResult) result = results_stored(work, source, item);
    if (!result && case_counts_exactly(item) &&
        (result = load(work, source, item, FALLBACK_COUNTERS)))
        fall_back(work, item, hash);
    bool is_head = g_strcmp0(hash, branch_hash(work->branch, work->head)) == 0;
    if (!result || (is_head && !case_result_passes(result)))
        return false;
    Results *results = results_of(work, hash, item);
    results->first = result;
    results->is_stored = true;
    g_ptr_array_add(results->checked, g_steal_pointer(&result));
    return true;
}

/* Inside the caller's transaction. */
static void store_first(Work *work, const char *hash, const Case *item, const CaseResult *result,
                        gint64 *run)
{
    if (result->status == CASE_UNMEASURED)
        return;
    FOR_EACH (const Check, check, result->checks)
        if (!check_obstacle(check))
            store_note_made_check(work->store, CASE_KEY(item), check->name);
        else
            work_say(work, "%s on %s: %s %s", item->pipeline, item->model, check->name,
                     check->message);
    if (!*run)
        *run = store_add_run(work->store, hash, work->executor->machine, NULL);
    store_add_result(work->store, *run, result, item->toolchain);
    work->has_advanced |= case_result_passes(result);
}

bool results_keep(Work *work, const char *hash, const Case *item, const CaseResult *result,
                  GError **error)
{
    store_begin(work->store);
    store_first(work, hash, item, result, &(gint64){0});
    return store_commit(work->store, error);
}

/* The same artifacts would give the same figures. Removes those cases from `missing`. */
static bool copy_from_twins(Work *work, const char *hash, GPtrArray *missing, gint64 *run,
                            GError **error)
{
    const Build *build = work_build(work, hash, error);
    if (!build || build->failure)
        return build;
    g_autoptr(GPtrArray) twins = work->executor->twins(work->executor, hash, build);
    FOR_EACH (const char, twin, twins) {
        g_autoptr(GPtrArray) copied = g_ptr_array_new();
        MOVE_IF(Case, item, missing, copied, take_stored(work, hash, item, twin));
        store_begin(work->store);
        FOR_EACH (const Case, item, copied)
            store_first(work, hash, item, results_first(work, hash, item), run);
        if (!store_commit(work->store, error))
            return false;
        if (copied->len > 0)
            work_say(work, SHORT_HASH " has the artifacts of " SHORT_HASH ", and takes its figures",
                     hash, twin);
    }
    return true;
}

/* Takes `result`, and yields whether the case is done with. */
static bool settle_first(Work *work, const char *hash, Case *item, CaseResult *result)
{
    Results *results = results_of(work, hash, item);
    const CaseResult *earlier = results->checked->len > 0 ? results->checked->pdata[0] : NULL;
    g_ptr_array_add(results->checked, result);
    if (!result_is_whole(result, item) && !results_count_setback(results, result) &&
        !item->obstacle)
        return false;
    if (result->status == CASE_OK && !result_is_whole(result, item))
        fall_back(work, item, hash);
    else if (result->status == CASE_OK && earlier && earlier->message && !result->message)
        result->message = g_strconcat("on a first try, ", earlier->message, NULL);
    results->first = result;
    results->setbacks = 0;
    return true;
}

static bool measure_first(Work *work, const char *hash, const GPtrArray *batch, gint64 *run,
                          GError **error)
{
    g_autoptr(GPtrArray) open = list_borrow(batch);
    while (open->len > 0) {
        g_autoptr(GPtrArray) measured = work->executor->measure(
            work->executor, hash, open, (Repeats){.native = 1, .counted = 1}, error);
        if (!measured)
            return false;
        for (guint i = open->len; i-- > 0;)
            if (settle_first(work, hash, open->pdata[i], g_ptr_array_steal_index(measured, i)))
                g_ptr_array_remove_index(open, i);
    }
    store_begin(work->store);
    FOR_EACH (const Case, item, batch)
        store_first(work, hash, item, results_first(work, hash, item), run);
    return store_commit(work->store, error);
}

bool results_take_first(Work *work, const char *hash, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (!results_first(work, hash, item) && !take_stored(work, hash, item, hash))
            g_ptr_array_add(missing, item);
    gint64 run = 0;
    if (!store_check(work->store, error) ||
        (missing->len > 0 && !copy_from_twins(work, hash, missing, &run, error)))
        return false;
    for (guint done = 0; done < missing->len && !work_build_failure(work, hash);) {
        if (!work_may_go_on(work, error))
            return false;
        const Case *first = missing->pdata[done];
        work_say(work, "Measuring " SHORT_HASH ": case %u of %u, %s on %s", hash, done + 1,
                 missing->len, first->pipeline, first->model);
        g_autoptr(GPtrArray) batch = work->executor->next_batch(work->executor, missing, &done);
        if (!measure_first(work, hash, batch, &run, error))
            return false;
    }
    return !work->has_fallen_back ||
           fail(error, ERROR_INFRASTRUCTURE, "a case has changed its counter source");
}

/* Bisection asks this of every commit in a range, so it leaves no trace. */
bool results_has_first(const Work *work, const char *hash, const Case *item)
{
    GHashTable *by_case = g_hash_table_lookup(work->results, hash);
    const Results *results = by_case ? g_hash_table_lookup(by_case, item) : NULL;
    return results && results->first;
}

const CaseResult *results_first(const Work *work, const char *hash, const Case *item)
{
    return results_of(work, hash, item)->first;
}

const CaseResult *results_figures(const Work *work, const char *hash, const Case *item)
{
    const CaseResult *first = results_first(work, hash, item);
    return first && first->status == CASE_OK ? first : NULL;
}
