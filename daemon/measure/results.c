#include "daemon/measure/results.h"

#include "daemon/measure/builds.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/inputs.h"
#include "schema/store/judged.h"
#include "schema/store/revisions.h"

enum {
    /* Runs in a row without figures, before a case is taken to have none at a revision. A crash
     * is quick and may come and go, which a timeout or a fault of the machine is not. */
    CRASH_MISSES = 12,
    FLAKY_MISSES = 24, /* once some run of it has come through */
    OTHER_MISSES = 2,
};

bool misses_add(Misses *misses, const CaseResult *result)
{
    bool is_crash = result->status == CASE_CRASHED || result->status == CASE_FAILED;
    bool has_crashed = is_crash || misses->count >= OTHER_MISSES;
    misses->has_run |= case_result_repeats(result, WALL_TIME) > 0;
    guint for_crash = misses->has_run ? FLAKY_MISSES : CRASH_MISSES;
    return ++misses->count >=
           (has_crashed && result->status != CASE_TIMED_OUT ? for_crash : OTHER_MISSES);
}

/* A job that is resumed takes the same steps again, and so finds its tasks on a cluster. For that
 * it passes over the repeats that it had stored. */
static GPtrArray *load(const Work *work, const char *hash, Terms terms)
{
    GPtrArray *all = store_results(work->store, hash, &terms);
    for (guint i = all->len; i-- > 0;) {
        const StoredResult *stored = all->pdata[i];
        bool is_replayed = stored->sitting && stored->sitting != work->sitting &&
                           stored->sitting >> 32 == work->job->id;
        if (is_replayed ||
            !inputs_hold(work->executor->inputs, work->store, stored->result->input_list))
            g_ptr_array_remove_index(all, i);
    }
    return all;
}

GPtrArray *results_stored(const Work *work, const char *hash, const Case *item)
{
    return load(work, hash, work_terms(work, item));
}

static void forget_points(Work *work, Track *track)
{
    g_ptr_array_set_size(track->points, 0);
    g_hash_table_remove(work->repeats, track);
    work->has_acted = true;
}

/* Series of two counter sources are never compared, so its other revisions have to follow. The
 * failures that it has shown still count. */
static void fall_back(Work *work, Track *track)
{
    Case *item = track->item;
    case_fall_back(item);
    work_say(work, "%s on %s is counted with %s", item->pipeline, item->model,
             counters_title(item->counters));
    track->counters = item->counters;
    FOR_EACH (Point, point, track->points) {
        g_ptr_array_set_size(point->takes, 0);
        point->is_tried = point->is_sought = false;
    }
    g_hash_table_remove(work->repeats, track);
    work->has_acted = true;
}

void results_drop_outdated(Work *work)
{
    FOR_EACH (Track, track, work->line->tracks) {
        bool hold = true;
        FOR_EACH (const Point, point, track->points)
            hold &= inputs_hold(work->executor->inputs, work->store, point->inputs);
        if (!hold)
            forget_points(work, track);
    }
}

static Point *note_result(Work *work, Track *track, int position, const CaseResult *result)
{
    Point *point = track_point(track, position);
    point->is_tried = work->has_acted = true;
    point->status = result->status;
    point->obstacle = result->status == CASE_OK ? NULL : case_result_failure(result);
    point->output = result->output;
    point->is_empty = result_is_empty(result);
    point->inputs = result->input_list;
    if (position == work->line->head)
        work->line->series_count += result->series->len;
    return point;
}

/* A stored failure may have been the machine's, so it is believed only in history that has been
 * judged. At the head, a failed check is made again too. */
static bool is_believed(const Work *work, const Track *track, int position,
                        const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks)
        if (check->blames_machine)
            return false;
    return position == work->line->head ? case_result_passes(result)
                                        : result->status == CASE_OK || position < track->start;
}

/* Yields the latest of the results at `source`, if they can serve for `position`. */
static CaseResult *recall(Work *work, Track *track, int position, const char *source)
{
    Terms terms = work_terms(work, track->item);
    g_autoptr(GPtrArray) all = load(work, source, terms);
    if (all->len == 0 && case_counts_exactly(track->item)) {
        terms.counters = counters_fallback(((Case *)track->item)->adds_events);
        g_ptr_array_extend_and_steal(all, load(work, source, terms));
    }
    StoredResult *latest = all->len > 0 ? all->pdata[all->len - 1] : NULL;
    if (!latest || !is_believed(work, track, position, latest->result))
        return NULL;
    if (!g_str_equal(terms.counters, track->counters))
        fall_back(work, track);
    Point *point = note_result(work, track, position, latest->result);
    bool is_own = g_str_equal(source, work_hash(work, position));
    runs_add(&point->earlier, latest->result, true);
    FOR_EACH (const StoredResult, stored, all)
        if (latest->result->status == CASE_OK && stored->result->status == CASE_OK &&
            (is_own || stored == latest))
            track_add_figures(track, point, stored->result,
                              (Sitting){is_own ? stored->sitting : 0,
                                        branch_position(work->line->branch, stored->partner)});
    builds_note_earlier(work, position);
    return g_steal_pointer(&latest->result);
}

static bool is_recalled(Work *work, Track *track, int position)
{
    const char *hash = work_hash(work, position);
    g_autoptr(CaseResult) result = recall(work, track, position, hash);
    Point *point = track_point(track, position);
    point->is_sought = work->has_acted = true;
    point->is_tried |=
        position < track->start && store_build_is_broken(work->store, hash, work->executor->recipe);
    return point->is_tried;
}

/* Inside the caller's transaction. */
static void store_first(Work *work, int position, const Case *item, const CaseResult *result,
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
        *run = store_add_run(work->store, work_hash(work, position), work->executor->machine, NULL);
    store_add_result(work->store, *run, result, item->toolchain);
    work->has_advanced |= case_result_passes(result);
}

static bool is_copied(Work *work, Track *track, int position, const char *twin, gint64 *run)
{
    g_autoptr(CaseResult) result = recall(work, track, position, twin);
    if (result)
        store_first(work, position, track->item, result, run);
    return result;
}

/* The same artifacts would give the same figures. Removes those tracks from `missing`. */
static bool copy_from_twins(Work *work, int position, GPtrArray *missing, gint64 *run,
                            GError **error)
{
    const char *hash = work_hash(work, position);
    Build build = {.digest = line_artifact(work->line, position)->digest};
    g_autoptr(GPtrArray) twins = work->executor->twins(work->executor, hash, &build);
    FOR_EACH (const char, twin, twins) {
        g_autoptr(GPtrArray) copied = g_ptr_array_new();
        store_begin(work->store);
        MOVE_IF(Track, track, missing, copied, is_copied(work, track, position, twin, run));
        if (!store_commit(work->store, error))
            return false;
        if (copied->len > 0)
            work_say(work, SHORT_HASH " has the artifacts of " SHORT_HASH ", and takes its figures",
                     hash, twin);
    }
    return true;
}

/* One case, while its first result is being measured. */
typedef struct {
    Track *track;
    Misses misses;
    char *first_failure;
    CaseResult *result; /* once it is done with */
} Attempt;

static void attempt_clear(gpointer data)
{
    Attempt *attempt = data;
    g_free(attempt->first_failure);
    case_result_free(attempt->result);
}

/* Takes `result`. */
static void add_run(Work *work, int position, Attempt *attempt, CaseResult *result)
{
    Track *track = attempt->track;
    const Case *item = track->item;
    bool is_whole = result->status == CASE_OK && g_str_equal(result->counters, item->counters);
    bool is_last = is_whole || misses_add(&attempt->misses, result) || item->obstacle;
    if (is_last && !is_whole && result->status == CASE_OK)
        fall_back(work, track);
    runs_add(&track_point(track, position)->own, result, true);
    if (is_whole && attempt->first_failure && !result->message)
        result->message = g_strconcat("on a first try, ", attempt->first_failure, NULL);
    if (!attempt->first_failure)
        attempt->first_failure = g_strdup(result->message);
    if (is_last)
        attempt->result = result;
    else
        case_result_free(result);
}

/* The revision that a case was last judged at gets a second chance in the next job, where the
 * machine may be to blame. */
static bool gets_second_chance(const Work *work, const Track *track, const Point *point)
{
    if ((point->status != CASE_UNMEASURED && point->status != CASE_TIMED_OUT) ||
        work->line->origin != ORIGIN_BRANCH || track->start != point->position ||
        track_is_new(track))
        return false;
    const Case *item = track->item;
    g_autofree char *name = g_strjoin(" ", "unmeasured", work_hash(work, point->position),
                                      item->definition, item->toolchain, NULL);
    g_autofree char *job = g_strdup_printf("%" G_GINT64_FORMAT, work->job->id);
    g_autofree char *first_job = store_setting(work->store, name);
    if (!first_job)
        store_set_setting(work->store, name, job);
    return !first_job || g_str_equal(first_job, job);
}

static void finish(Work *work, int position, const Attempt *attempt, gint64 *run)
{
    Track *track = attempt->track;
    CaseResult *result = attempt->result;
    result->output = result->native_output ? patch_mark(result->native_output) : 0;
    result->input_list = store_input_list(work->store, result->inputs);
    case_result_thin_out(result);
    Point *point = note_result(work, track, position, result);
    if (result->status == CASE_OK)
        track_add_figures(track, point, result, (Sitting){0, NOWHERE});
    store_first(work, position, track->item, result, run);
    g_autofree char *cause = g_strconcat("the earlier revision: ", point->obstacle, NULL);
    if (gets_second_chance(work, track, point))
        work_give_up(work, track, position, cause);
}

static bool measure_first(Work *work, int position, Track *const *tracks, guint count, gint64 *run,
                          GError **error)
{
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(Attempt));
    g_array_set_clear_func(attempts, attempt_clear);
    for (guint i = 0; i < count; i++)
        g_array_append_vals(attempts, &(Attempt){.track = tracks[i]}, 1);
    for (;;) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        FOR_EACH_VALUE (const Attempt, attempt, attempts)
            if (!attempt->result)
                g_ptr_array_add(open, attempt->track->item);
        if (open->len == 0)
            break;
        g_autoptr(GPtrArray) measured =
            work->executor->measure(work->executor, work_hash(work, position), open,
                                    (Repeats){.native = 1, .counted = 1}, error);
        if (!measured)
            return false;
        FOR_EACH_VALUE (Attempt, attempt, attempts)
            if (!attempt->result)
                add_run(work, position, attempt, g_ptr_array_steal_index(measured, 0));
    }
    store_begin(work->store);
    FOR_EACH_VALUE (const Attempt, attempt, attempts)
        finish(work, position, attempt, run);
    return store_commit(work->store, error);
}

bool results_take(Work *work, const Want *want, GError **error)
{
    int position = want->at;
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    bool needs_build = false;
    FOR_EACH (Track, track, want->tracks) {
        bool is_of_builds = track == work->line->builds;
        if (!is_of_builds && !track_has_tried(work->line, track, position) &&
            !is_recalled(work, track, position))
            g_ptr_array_add(missing, track);
        needs_build |= is_of_builds || missing->len > 0;
    }
    if (!store_check(work->store, error))
        return false;
    if (want->kind == WANT_STORED || !needs_build)
        return true;
    gint64 run = 0;
    if (!builds_provide(work, position, error))
        return false;
    if (line_build_failure(work->line, position))
        return true;
    if (missing->len > 0 && !copy_from_twins(work, position, missing, &run, error))
        return false;
    g_autoptr(GPtrArray) cases = work_cases_of(missing);
    for (guint done = 0, first = 0; done < cases->len; first = done) {
        if (!work_may_go_on(work, error))
            return false;
        const Case *item = cases->pdata[first];
        work_say(work, "Measuring " SHORT_HASH ": case %u of %u, %s on %s",
                 work_hash(work, position), first + 1, cases->len, item->pipeline, item->model);
        g_ptr_array_unref(work->executor->next_batch(work->executor, cases, &done));
        if (!measure_first(work, position, (Track **)missing->pdata + first, done - first, &run,
                           error))
            return false;
    }
    return true;
}

/* A crash needs only native runs, which stop at the first. A check needs one that is checked. */
bool results_try(Work *work, const Want *want, GError **error)
{
    g_autoptr(GPtrArray) tracks = list_borrow(want->tracks);
    bool is_of_builds = g_ptr_array_remove(tracks, work->line->builds);
    if (!(is_of_builds ? builds_make : builds_provide)(work, want->at, error))
        return false;
    if (tracks->len == 0 || line_build_failure(work->line, want->at))
        return true;
    g_autoptr(GPtrArray) cases = work_cases_of(tracks);
    Repeats repeats = {.first = want->is_checked ? CHECKED_REPEAT : FIRST_UNCHECKED_REPEAT,
                       .native = (int)want->runs};
    g_autoptr(GPtrArray) measured =
        work->executor->measure(work->executor, work_hash(work, want->at), cases, repeats, error);
    for (guint i = 0; measured && i < tracks->len; i++)
        runs_add(&track_point(tracks->pdata[i], want->at)->own, measured->pdata[i],
                 want->is_checked);
    work->has_acted = true;
    return measured;
}
