#include "daemon/jobs/load.h"

#include "daemon/git/branch.h"
#include "daemon/jobs/commits.h"
#include "daemon/measure/results.h"
#include "reports/judge/mean.h"
#include "schema/base/each.h"
#include "schema/store/decisions.h"
#include "schema/store/judged.h"
#include "schema/store/revisions.h"
#include "schema/store/told.h"

static void take_over_namesake(Store *store, const Case *item, GHashTable *configured)
{
    g_auto(GStrv) names = store_namesakes(store, CASE_KEY(item), item->definition);
    for (char **name = names; *name; name += 2) {
        SeriesKey former = {.pipeline = name[0], .model = name[1]};
        if (!series_table_has(configured, former)) {
            store_rename_case(store, former, CASE_KEY(item));
            if (!g_str_equal(former.pipeline, item->pipeline))
                store_rename_case(store, (SeriesKey){former.pipeline, .model = MEAN},
                                  (SeriesKey){item->pipeline, .model = MEAN});
            return;
        }
    }
}

bool load_renames(Work *work, GError **error)
{
    g_autoptr(GHashTable) configured = work->executor->configured_cases(work->executor);
    if (!configured)
        return true;
    store_begin(work->store);
    FOR_EACH (const Case, item, work->cases)
        if (store_judged_until(work->store, CASE_KEY(item), G_MAXINT) == NOWHERE)
            take_over_namesake(work->store, item, configured);
    return store_commit(work->store, error);
}

/* A finding whose fix has left the branch is open again, unless that fix is found once more. */
static bool has_lost_its_fix(const Told *told, const Branch *branch)
{
    return told->finding->fixed_at && branch_position(branch, told->finding->bad) != NOWHERE &&
           branch_position(branch, told->finding->fixed_at) == NOWHERE;
}

static GPtrArray *load_told(const Work *work, const Scope *scope)
{
    const Job *job = work->job;
    GPtrArray *all = store_all_told(work->store, &(FindingFilter){0});
    FOR_EACH (Told, told, all) {
        FindingState state = told->finding->state;
        told->is_foreign = scope->origin != ORIGIN_BRANCH;
        if (scope->origin == ORIGIN_BRANCH)
            told->is_watched = state == FINDING_OPEN || has_lost_its_fix(told, scope->branch) ||
                               (state == FINDING_WITHDRAWN && finding_is_regression(told->finding));
        else
            told->is_watched = told->finding->id == job->finding ||
                               (scope->origin == ORIGIN_SIDE && state == FINDING_OPEN &&
                                branch_position(scope->branch, told->finding->bad) != NOWHERE);
    }
    if (scope->origin == ORIGIN_BRANCH)
        return all;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int position = scope->floor + 1; position <= scope->head; position++)
        if (branch_hash(scope->branch, position))
            g_strv_builder_add(builder, scope->shown ? scope->shown->bad
                                                     : branch_hash(scope->branch, position));
    g_auto(GStrv) own = g_strv_builder_end(builder);
    FindingFilter filter = {(const char *const *)own, scope->origin, .last_origin = scope->origin};
    g_autoptr(GPtrArray) near = store_all_told(work->store, &filter);
    MOVE_IF(Told, told, near, all,
            g_strv_contains(filter.revisions, told->finding->bad) &&
                (!scope->shown || g_strcmp0(told->finding->good, scope->shown->good) == 0));
    bool has_sought = !job->finding;
    FOR_EACH (Told, told, all) {
        told->is_watched |= !told->is_foreign && told->finding->state == FINDING_OPEN;
        has_sought |= told->is_foreign && told->finding->id == job->finding;
    }
    Told *sought =
        has_sought ? NULL : store_told(job->findings ? job->findings : work->store, job->finding);
    if (sought) {
        sought->is_foreign = sought->is_watched = true;
        g_ptr_array_add(all, sought);
    }
    return all;
}

/* Accepting drift accepts its commits for all cases, as a pin at its end would. */
static int find_baseline(const Work *work, const Scope *scope)
{
    int baseline = NOWHERE;
    g_autoptr(GPtrArray) pins = store_pins(work->store);
    FOR_EACH (const Pin, pin, pins) {
        int position = branch_position(scope->branch, pin->hash);
        baseline = position != NOWHERE && position <= scope->head ? position : baseline;
    }
    FOR_EACH (const Told, told, work->line->told) {
        const Finding *drift = told->finding;
        if (drift->kind != FINDING_DRIFT || drift->state != FINDING_ACCEPTED)
            continue;
        const char *tip = branch_hash(scope->branch, branch_tip(scope->branch));
        g_autofree char *end = told->high != NOWHERE
                                   ? g_strdup(drift->bad)
                                   : work->history->counterpart(work->history, drift->bad, tip);
        baseline = MAX(baseline, branch_position(scope->branch, end));
    }
    return baseline;
}

/* `or_unknown` lets one pass that has not been tried under today's terms. */
static bool has_figures(const Work *work, const Case *item, const char *hash, bool or_unknown)
{
    g_autoptr(GPtrArray) stored = results_stored(work, hash, item);
    if (stored->len == 0)
        return or_unknown && !store_build_is_broken(work->store, hash, work->executor->recipe);
    return ((const StoredResult *)stored->pdata[stored->len - 1])->result->status == CASE_OK;
}

/* Where the baseline cannot compile the case any more, the first revision that has takes its place.
 */
static int usable_baseline(const Work *work, const Scope *scope, const Case *item, int baseline)
{
    for (int at = baseline; at != NOWHERE;
         at = store_judged_from(work->store, CASE_KEY(item), at + 1))
        if (has_figures(work, item, branch_hash(scope->branch, at), at == baseline))
            return at;
    return NOWHERE;
}

static int on_line(const Work *work, const Scope *scope, int position)
{
    return branch_position(work->line->branch, branch_hash(scope->branch, position));
}

/* A new case is compared with the last revision at which any was, and one whose own have left the
 * branch with the `oldest` that is left. */
static void place_track(const Work *work, const Scope *scope, Track *track, int oldest,
                        int baseline)
{
    Store *store = work->store;
    SeriesKey key = CASE_KEY(track);
    int first = store_judged_from(store, key, 0);
    int last = store_judged_until(store, key, G_MAXINT);
    int head = scope->head == NOWHERE ? last : scope->head;
    int start = store_judged_until(store, key, head);
    if (last == NOWHERE && !store_has_marks_off_branch(store, key))
        start = store_any_judged_until(store, head - 1);
    if (last == NOWHERE && start == NOWHERE && oldest < head)
        start = oldest;
    baseline = MIN(MAX(baseline, first == NOWHERE ? start : first), MAX(head, last));
    track->first = on_line(work, scope, first);
    track->last = on_line(work, scope, last);
    track->start = on_line(work, scope, start);
    track->next =
        start == head ? NOWHERE : on_line(work, scope, store_judged_from(store, key, head));
    track->baseline =
        on_line(work, scope,
                baseline < start ? usable_baseline(work, scope, track->item, baseline) : baseline);
}

static bool has_unfinished(const Case *item, const GPtrArray *told)
{
    FOR_EACH (const Told, one, told)
        FOR_EACH (const ToldStep, step, one->steps)
            if (step->unfinished && (!*step->pipeline || told_step_needs(step, CASE_KEY(item))))
                return true;
    return false;
}

static void add_tracks(const Work *work, const Scope *scope, const GPtrArray *told)
{
    FOR_EACH (Case, item, work->cases) {
        if (scope->head == NOWHERE && !has_unfinished(item, told))
            continue;
        Track *track = line_add_track(work->line, item->pipeline, item->model);
        track->item = item;
        track->counters = item->counters;
        track->thresholds = item->config->thresholds;
        track->max_repeats = item->config->max_repeats;
        track->is_family = item->members;
    }
}

bool load_line(Work *work, const Commits *commits, const Scope *scope, GError **error)
{
    Executor *executor = work->executor;
    GPtrArray *told = load_told(work, scope);
    work_set_line(work, commits_line(commits, scope->origin, scope->branch, told));
    Line *line = work->line;
    line->head = on_line(work, scope, scope->head);
    line->floor = line->oldest = on_line(work, scope, scope->floor);
    line->job = work->job->id;
    line->sitting = work->sitting;
    line->is_at_desk = work->job->is_at_desk;
    line->configured = scope->origin == ORIGIN_BRANCH ? executor->configured_cases(executor) : NULL;
    g_ptr_array_extend_and_steal(line->decisions, store_decisions(work->store));
    add_tracks(work, scope, told);
    const Schedule *schedule = config_schedule(work->config, work->job->schedule);
    means_add(line, schedule && schedule->sets ? schedule->name : NULL);
    line_set_told(line, told);

    if (scope->origin != ORIGIN_BRANCH) {
        FOR_EACH (Track, track, line->tracks)
            track->last = track->start = track->baseline = line->floor;
        return store_check(work->store, error);
    }
    int baseline = find_baseline(work, scope);
    int oldest = store_any_judged_from(work->store, 0);
    int rewritten = branch_rewritten_at(scope->branch, work->store);
    oldest = rewritten != NOWHERE && (oldest == NOWHERE || rewritten < oldest) ? rewritten : oldest;
    FOR_EACH (Track, track, line->tracks) {
        place_track(work, scope, track, oldest, baseline);
        line->builds->start = MAX(line->builds->start, track->start);
    }
    line->oldest = oldest == NOWHERE ? line->head : on_line(work, scope, oldest);
    return store_check(work->store, error);
}
