#include "daemon/bisect/repeats.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/results.h"
#include "schema/each.h"
#include "schema/metric.h"

const CaseResult *repeats_at(const Work *work, const char *hash, const Case *item)
{
    return results_of(work, hash, item)->repeats;
}

static guint count_of(const Results *results, const char *metric)
{
    return results->repeats ? case_result_repeats(results->repeats, metric) : 0;
}

guint repeats_count(const Work *work, const char *hash, const Case *item)
{
    const Results *results = results_of(work, hash, item);
    const CaseState *state = work_state(work, item);
    guint counted = state->doubts_counts ? count_of(results, INSTRUCTIONS) : G_MAXUINT;
    return MIN(counted, state->doubts_native ? count_of(results, WALL_TIME) : G_MAXUINT);
}

void repeats_drop(Work *work, const char *hash, const Case *item)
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
    else if (results_count_setback(results, result))
        work_give_up(work, item, hash,
                     result->message ? result->message : "its repeats could not be counted");
    if (result_is_whole(result, item))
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
        repeats_drop(work, hash, item);
        g_free(results->artifacts);
        results->artifacts = g_strdup(build->digest);
    }
    return true;
}

bool repeats_take(Work *work, const char *hash, const GPtrArray *cases, guint counted, guint native,
                  GError **error)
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
        case_result_copy_check(whole, check);
    case_result_set_status(whole, CASE_OK, results->first->message, results->first->failed_pass);
    return whole;
}

void repeats_store(Work *work)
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
