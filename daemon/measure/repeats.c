#include "daemon/measure/repeats.h"

#include "daemon/measure/builds.h"
#include "daemon/measure/results.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* The repeats of one case at one revision, with one partner. */
typedef struct {
    Track *track;
    int position;
    int partner;
    CaseResult *result;
    guint layouts; /* that they have used up */
    Misses misses;
    bool is_stored;
} Batch;

static void batch_free(gpointer data)
{
    case_result_free(((Batch *)data)->result);
    g_free(data);
}

static Batch *batch_of(Work *work, Track *track, int position, int partner)
{
    GPtrArray *own = g_hash_table_lookup(work->repeats, track);
    if (!own)
        g_hash_table_insert(work->repeats, track, own = g_ptr_array_new_with_free_func(batch_free));
    FOR_EACH (Batch, batch, own)
        if (batch->position == position && batch->partner == partner)
            return batch;
    const Case *item = track->item;
    Batch batch = {track,
                   position,
                   partner,
                   case_result_new(item->pipeline, item->model, item->counters, item->definition),
                   .misses.has_run = true,
                   .is_stored = true};
    g_ptr_array_add(own, g_memdup2(&batch, sizeof batch));
    return own->pdata[own->len - 1];
}

static Repeats lacking(const Batch *batch, const Want *want, guint runs)
{
    guint counted = case_result_repeats(batch->result, INSTRUCTIONS);
    guint native = case_result_repeats(batch->result, WALL_TIME);
    bool goes_on = !batch->track->trouble;
    return (Repeats){.first = FIRST_UNCHECKED_REPEAT + (int)batch->layouts,
                     .counted = goes_on && want->is_counted ? (int)(runs - MIN(runs, counted)) : 0,
                     .native = goes_on && want->is_native ? (int)(runs - MIN(runs, native)) : 0};
}

static guint runs_in(const CaseResult *result)
{
    return case_result_repeats(result, INSTRUCTIONS) + case_result_repeats(result, WALL_TIME);
}

/* The figures of the runs before a crash count like any others. */
static void add_repeats(Work *work, Batch *batch, Repeats asked, const CaseResult *result)
{
    Track *track = batch->track;
    Point *point = track_point(track, batch->position);
    guint before = runs_in(batch->result);
    if (g_str_equal(result->counters, track->counters) &&
        (result->status == CASE_OK || !track->is_family))
        case_result_add_figures(batch->result, result);
    if (result->status != CASE_OK)
        runs_add(&point->own, result, false);
    batch->layouts += MAX(asked.counted, asked.native);
    work->has_acted = true;
    if (runs_in(batch->result) > before) {
        batch->misses.count = 0;
        batch->is_stored = false;
        track_add_figures(track, point, batch->result, (Sitting){work->sitting, batch->partner});
    } else if (misses_add(&batch->misses, result)) {
        work_give_up(work, track, batch->position,
                     result->message ? result->message : "its repeats could not be counted");
    }
}

/* Two runs never take the very same time, unless one is the other remembered. */
static bool share_a_run(const Track *track, const Want *want)
{
    const Rows *rows = track_find_rows(track, RUN_PREFIX WALL_TIME);
    const Take *before = rows ? point_level(track_find(track, want->low), rows) : NULL;
    const Take *after = rows ? point_level(track_find(track, want->high), rows) : NULL;
    return before && after && fabs(take_mean(before, 0) - take_mean(after, 0)) < 1e-12;
}

/* Measures at one end until each of the tracks has `runs`, or has been given up. */
static bool fill(Work *work, const Want *want, const GPtrArray *tracks, bool is_high, guint runs,
                 GError **error)
{
    int position = is_high ? want->high : want->low;
    int partner = !want->is_in_turn ? NOWHERE : is_high ? want->low : want->high;
    for (;;) {
        Repeats asked = {0};
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        g_autoptr(GHashTable) same_output = g_hash_table_new(NULL, NULL);
        FOR_EACH (Track, track, tracks) {
            Repeats own = lacking(batch_of(work, track, position, partner), want, runs);
            asked = alike->len == 0 ? own : asked;
            if (own.counted + own.native > 0 && own.first == asked.first &&
                own.counted == asked.counted && own.native == asked.native)
                g_ptr_array_add(alike, track);
            if (share_a_run(track, want))
                g_hash_table_add(same_output, track->item);
        }
        if (alike->len == 0)
            return true;
        asked.same_output = same_output;
        asked.is_timed = want->is_in_turn;
        g_autoptr(GPtrArray) cases = work_cases_of(alike);
        g_autoptr(GPtrArray) measured =
            work->executor->measure(work->executor, work_hash(work, position), cases, asked, error);
        if (!measured)
            return false;
        for (guint i = 0; i < alike->len; i++)
            add_repeats(work, batch_of(work, alike->pdata[i], position, partner), asked,
                        measured->pdata[i]);
    }
}

/* Times drift with the machine, so they are taken in turn, in the order AB BA AB. */
static bool fill_both(Work *work, const Want *want, const GPtrArray *tracks, GError **error)
{
    for (guint runs = want->is_in_turn ? 1 : want->runs; runs <= want->runs; runs++) {
        bool starts_high = want->is_in_turn && runs % 2 == 0;
        if (!fill(work, want, tracks, starts_high, runs, error) ||
            !fill(work, want, tracks, !starts_high, runs, error))
            return false;
    }
    return true;
}

static bool are_built(const Work *work, const Want *want)
{
    return !line_build_failure(work->line, want->low) &&
           !line_build_failure(work->line, want->high);
}

bool repeats_take(Work *work, const Want *want, GError **error)
{
    if (!builds_provide(work, want->low, error) || !builds_provide(work, want->high, error))
        return false;
    if (!are_built(work, want) || line_has_twins(work->line, want->low, want->high))
        return true;
    guint count = want->tracks->len;
    work_say(work, "Comparing " SHORT_HASH " with " SHORT_HASH ": %u repeats of %u case%s",
             work_hash(work, want->low), work_hash(work, want->high), want->runs, count,
             count == 1 ? "" : "s");
    guint together = want->is_in_turn && !work->executor->shares_turns ? 1 : count;
    for (guint first = 0; first < count; first += together)
        if (!fill_both(work, want, &(GPtrArray){want->tracks->pdata + first, together}, error))
            return false;
    return true;
}

static void drop_repeats(Work *work, Track *track, int position)
{
    GPtrArray *batches = g_hash_table_lookup(work->repeats, track);
    for (guint i = batches ? batches->len : 0; i-- > 0;)
        if (((const Batch *)batches->pdata[i])->position == position)
            g_ptr_array_remove_index(batches, i);
    const Point *point = track_find(track, position);
    if (point)
        FOR_EACH (Take, take, point->takes)
            take->sitting.id = take->sitting.id == work->sitting ? 0 : take->sitting.id;
}

bool repeats_rebuild(Work *work, const Want *want, GError **error)
{
    const Line *line = work->line;
    if (!builds_provide(work, want->low, error) || !builds_provide(work, want->high, error))
        return false;
    const int ends[] = {want->low, want->high};
    for (guint i = 0; i < G_N_ELEMENTS(ends) && are_built(work, want); i++) {
        const Artifact *kept = line_artifact(line, ends[i]);
        if (kept->job == work->job->id || kept->job == line_artifact(line, ends[!i])->job)
            continue;
        g_autofree char *digest = g_strdup(kept->digest);
        if (!builds_make(work, ends[i], error))
            return false;
        FOR_EACH (Track, track, line->tracks)
            if (g_strcmp0(digest, line_artifact(line, ends[i])->digest) != 0)
                drop_repeats(work, track, ends[i]);
    }
    return true;
}

/* The latest result at a revision is the one that people see, so it has to be whole. What it takes
 * from another sitting must not pass for repeats of this one. */
static CaseResult *complete(const Work *work, const Batch *batch, const StoredResult *latest)
{
    const CaseResult *repeats = batch->result;
    const CaseResult *old = latest->result;
    CaseResult *whole =
        case_result_new(repeats->pipeline, repeats->model, repeats->counters, repeats->definition);
    case_result_add_figures(whole, repeats);
    FOR_EACH (const Series, series, old->series) {
        if (case_result_repeats(repeats, series->metric) > 0)
            continue;
        bool is_alike = latest->sitting == work->sitting && metric_find(series->metric)->is_steady;
        case_result_add_all(whole, series->pass, series->metric,
                            (const double *)series->values->data,
                            is_alike ? series->values->len : 1);
        case_result_set_parent(whole, series->pass, case_result_parent(old, series->pass));
    }
    FOR_EACH (const Check, check, old->checks)
        case_result_copy_check(whole, check);
    case_result_set_status(whole, CASE_OK, old->message, old->failed_pass);
    whole->output = old->output;
    case_result_thin_out(whole);
    return whole;
}

/* The run that a sitting has at one revision. */
typedef struct {
    int position;
    int partner;
    gint64 id;
} Run;

static gint64 run_for(Work *work, const Batch *batch, GArray *runs)
{
    FOR_EACH_VALUE (const Run, run, runs)
        if (run->position == batch->position && run->partner == batch->partner)
            return run->id;
    gint64 id =
        store_add_run(work->store, work_hash(work, batch->position), work->executor->machine, NULL);
    store_set_sitting(work->store, id, work->sitting, work_hash(work, batch->partner));
    g_array_append_vals(runs, &(Run){batch->position, batch->partner, id}, 1);
    return id;
}

static void store_batch(Work *work, Batch *batch, GArray *runs)
{
    const Case *item = batch->track->item;
    g_autoptr(GPtrArray) stored = results_stored(work, work_hash(work, batch->position), item);
    batch->is_stored = true;
    if (stored->len == 0)
        return;
    g_autoptr(CaseResult) whole = complete(work, batch, stored->pdata[stored->len - 1]);
    store_add_result(work->store, run_for(work, batch, runs), whole, item->toolchain);
}

bool repeats_store(Work *work, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
    g_autoptr(GPtrArray) grown = g_ptr_array_new();
    FOR_EACH (Track, track, work->line->tracks) {
        const GPtrArray *batches = g_hash_table_lookup(work->repeats, track);
        if (batches)
            FOR_EACH (Batch, batch, batches)
                if (!batch->is_stored)
                    g_ptr_array_add(grown, batch);
    }
    if (grown->len == 0)
        return true;
    store_begin(work->store);
    FOR_EACH (Batch, batch, grown)
        store_batch(work, batch, runs);
    return store_commit(work->store, error);
}
