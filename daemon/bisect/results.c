#include "daemon/bisect/results.h"

#include "daemon/bisect/builds.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/judgements.h"

enum {
    /* Runs in a row without figures, before a case is taken to have none at a revision. A crash
     * is quick and may come and go, which a timeout or a fault of the machine is not. */
    CRASH_SETBACKS = 8,
    FLAKY_SETBACKS = 24, /* once some run of it has come through */
    OTHER_SETBACKS = 2,
    /* Layout 0 is the first result's, which must not vouch for its own suspicion. */
    CHECKED_REPEAT = 1,
    FIRST_UNCHECKED_REPEAT = 2,
};

typedef struct {
    GPtrArray *checked;   /* CaseResult: each run that made the checks. They own `first` */
    GPtrArray *unchecked; /* the others that are of no use for their figures */
    const CaseResult *first;
    bool is_stored; /* `first` is from an earlier job */
    CaseResult *repeats;
    char *artifacts; /* the digest of those that were repeated */
    guint layouts;   /* that the repeats have used up */
    guint setbacks;  /* in a row */
    bool has_run;    /* to its end, between the setbacks or before them */
    bool has_new_repeats;
} Results;

static void results_free(gpointer data)
{
    Results *results = data;
    g_ptr_array_unref(results->checked);
    g_ptr_array_unref(results->unchecked);
    case_result_free(results->repeats);
    g_free(results->artifacts);
    g_free(results);
}

static Results *results_of(const Work *work, const char *hash, const Case *item)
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

static bool is_whole(const CaseResult *result, const Case *item)
{
    return result->status == CASE_OK && g_str_equal(result->counters, item->counters);
}

static bool has_had_enough(Results *results, const CaseResult *setback)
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
    if (!result || result->status != CASE_OK)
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
        guint before = missing->len;
        store_begin(work->store);
        for (guint i = 0; i < missing->len;) {
            if (!take_stored(work, hash, missing->pdata[i], twin)) {
                i++;
                continue;
            }
            const Case *item = g_ptr_array_steal_index(missing, i);
            store_first(work, hash, item, results_first(work, hash, item), run);
        }
        if (!store_commit(work->store, error))
            return false;
        if (missing->len < before)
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
    if (!is_whole(result, item) && !has_had_enough(results, result) && !item->obstacle)
        return false;
    if (result->status == CASE_OK && !is_whole(result, item))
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

const CaseResult *results_repeats(const Work *work, const char *hash, const Case *item)
{
    return results_of(work, hash, item)->repeats;
}

static guint count_of(const Results *results, const char *metric)
{
    return results->repeats ? case_result_repeats(results->repeats, metric) : 0;
}

guint results_count_repeats(const Work *work, const char *hash, const Case *item)
{
    const Results *results = results_of(work, hash, item);
    const CaseState *state = work_state(work, item);
    guint counted = state->doubts_counts ? count_of(results, INSTRUCTIONS) : G_MAXUINT;
    return MIN(counted, state->doubts_native ? count_of(results, WALL_TIME) : G_MAXUINT);
}

void results_drop_repeats(Work *work, const char *hash, const Case *item)
{
    Results *results = results_of(work, hash, item);
    g_clear_pointer(&results->repeats, case_result_free);
    results->layouts = 0;
}

static Repeats lacking(const Work *work, const char *hash, const Case *item, guint counted,
                       guint native)
{
    const Results *results = results_of(work, hash, item);
    const CaseState *state = work_state(work, item);
    Repeats repeats = {.first = FIRST_UNCHECKED_REPEAT + (int)results->layouts,
                       .same_output = work->same_output};
    if (state->doubts_counts && !state->is_troubled)
        repeats.counted = (int)(counted - MIN(counted, count_of(results, INSTRUCTIONS)));
    if (state->doubts_native && !state->is_troubled)
        repeats.native = (int)(native - MIN(native, count_of(results, WALL_TIME)));
    return repeats;
}

/* The figures of the runs before a crash count like any others. Takes `result`. */
static void add_repeats(Work *work, const char *hash, const Case *item, Repeats asked,
                        CaseResult *result)
{
    Results *results = results_of(work, hash, item);
    if (!results->repeats)
        results->repeats =
            case_result_new(item->pipeline, item->model, item->counters, item->definition);
    guint before = count_of(results, INSTRUCTIONS) + count_of(results, WALL_TIME);
    if (g_str_equal(result->counters, item->counters) &&
        (result->status == CASE_OK || !item->members))
        case_result_add_figures(results->repeats, result);
    results->layouts += MAX(asked.counted, asked.native);
    results->has_new_repeats = true;
    if (count_of(results, INSTRUCTIONS) + count_of(results, WALL_TIME) > before)
        results->setbacks = 0;
    else if (has_had_enough(results, result))
        work_give_up(work, item, hash,
                     result->message ? result->message : "its repeats could not be counted");
    if (is_whole(result, item))
        case_result_free(result);
    else
        g_ptr_array_add(results->unchecked, result);
}

/* Repeats of artifacts that have been built anew say nothing of the new ones. */
static bool prepare_repeats(Work *work, const char *hash, const GPtrArray *cases, GError **error)
{
    const Build *build = work_build(work, hash, error);
    if (!build)
        return false;
    g_autofree char *cause = g_strconcat("it built before, but now ", build->failure, NULL);
    FOR_EACH (const Case, item, cases) {
        Results *results = results_of(work, hash, item);
        if (build->failure)
            work_give_up(work, item, hash, cause);
        if (build->failure || g_strcmp0(results->artifacts, build->digest) == 0)
            continue;
        results_drop_repeats(work, hash, item);
        g_free(results->artifacts);
        results->artifacts = g_strdup(build->digest);
    }
    return true;
}

bool results_repeat(Work *work, const char *hash, const GPtrArray *cases, guint counted,
                    guint native, GError **error)
{
    if (cases->len > 0 && !prepare_repeats(work, hash, cases, error))
        return false;
    for (;;) {
        Repeats asked = {0};
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        FOR_EACH (Case, item, cases) {
            Repeats own = lacking(work, hash, item, counted, native);
            if (alike->len == 0)
                asked = own;
            if (own.counted + own.native > 0 && own.first == asked.first &&
                own.counted == asked.counted && own.native == asked.native)
                g_ptr_array_add(alike, item);
        }
        if (alike->len == 0)
            return true;
        g_autoptr(GPtrArray) measured =
            work->executor->measure(work->executor, hash, alike, asked, error);
        if (!measured)
            return false;
        FOR_EACH (const Case, item, alike)
            add_repeats(work, hash, item, asked, g_ptr_array_steal_index(measured, 0));
    }
}

/* The latest result at a revision is the one that counts, so it has to be whole. */
static CaseResult *complete(const Results *results)
{
    const CaseResult *repeats = results->repeats;
    CaseResult *whole =
        case_result_new(repeats->pipeline, repeats->model, repeats->counters, repeats->definition);
    case_result_add_figures(whole, repeats);
    FOR_EACH (const Series, series, results->first->series)
        if (case_result_repeats(repeats, series->metric) == 0) {
            case_result_add_all(whole, series->pass, series->metric,
                                (const double *)series->values->data, series->values->len);
            case_result_set_parent(whole, series->pass,
                                   case_result_parent(results->first, series->pass));
        }
    FOR_EACH (const Check, check, results->first->checks)
        case_result_add_check(whole, check->name, check->ok, check->message)->blames_machine =
            check->blames_machine;
    case_result_set_status(whole, CASE_OK, results->first->message, results->first->failed_pass);
    return whole;
}

void results_store_repeats(Work *work)
{
    g_autoptr(GList) hashes =
        g_list_sort(g_hash_table_get_keys(work->results), (GCompareFunc)strcmp);
    for (const GList *hash = hashes; hash; hash = hash->next) {
        gint64 run = 0;
        FOR_EACH (const Case, item, work->cases) {
            Results *results = results_of(work, hash->data, item);
            if (!results->has_new_repeats || !results->repeats ||
                !results_figures(work, hash->data, item))
                continue;
            if (!run)
                run = store_add_run(work->store, hash->data, work->executor->machine, NULL);
            g_autoptr(CaseResult) whole = complete(results);
            store_add_result(work->store, run, whole, item->toolchain);
            results->has_new_repeats = false;
        }
        store_mark_repeats(work->store, run);
    }
}

static void add_to_tally(Tally *tally, Failure failure, const CaseResult *result)
{
    Presence presence = failure_presence(failure, result);
    tally->shown += presence == PRESENCE_SHOWN;
    tally->unknown += presence == PRESENCE_UNKNOWN;
    if (presence == PRESENCE_SHOWN && !tally->example)
        tally->example = result;
    tally->absent += presence == PRESENCE_ABSENT;
}

Tally results_tally(const Work *work, const char *hash, const Case *item, Failure failure)
{
    const Results *results = results_of(work, hash, item);
    Tally tally = {.was_absent = results->is_stored &&
                                 failure_presence(failure, results->first) == PRESENCE_ABSENT,
                   .is_unsteady = results->first && results->first->status == CASE_OK &&
                                  results->first != results->checked->pdata[0]};
    FOR_EACH (const CaseResult, result, results->checked)
        add_to_tally(&tally, failure, result);
    if (failure.kind != FINDING_CRASH)
        return tally;
    /* Each native run that finished counts, also those before a crash. */
    FOR_EACH (const CaseResult, result, results->unchecked) {
        add_to_tally(&tally, failure, result);
        guint runs = case_result_repeats(result, WALL_TIME);
        tally.absent += runs - MIN(runs, result->status == CASE_OK);
    }
    return tally;
}

bool results_try(Work *work, const char *hash, const GPtrArray *cases, bool checks, guint count,
                 GError **error)
{
    Repeats repeats = {.first = checks ? CHECKED_REPEAT : FIRST_UNCHECKED_REPEAT,
                       .native = checks ? 1 : (int)count};
    g_autoptr(GPtrArray) measured =
        work->executor->measure(work->executor, hash, cases, repeats, error);
    if (!measured)
        return false;
    FOR_EACH (const Case, item, cases) {
        Results *results = results_of(work, hash, item);
        g_ptr_array_add(checks ? results->checked : results->unchecked,
                        g_ptr_array_steal_index(measured, 0));
    }
    return true;
}
