#include "daemon/jobs/judge.h"

#include "daemon/jobs/commits.h"
#include "daemon/jobs/record.h"
#include "daemon/measure/repeats.h"
#include "daemon/measure/results.h"
#include "probes/process/supervise.h"
#include "reports/judge/derive.h"
#include "reports/judge/mean.h"
#include "reports/judge/plan.h"
#include "schema/base/each.h"

void judging_clear(Judging *judging)
{
    g_clear_pointer(&judging->trail, g_array_unref);
    g_clear_pointer(&judging->books, g_ptr_array_unref);
    g_clear_pointer(&judging->news, g_ptr_array_unref);
}

/* An unfinished range could not be told from the findings that it holds. */
static bool has_findings_to_find_again(const Line *line)
{
    FOR_EACH (const Track, track, line->tracks)
        FOR_EACH (const ToldStep, step, track->told)
            if (step->high == NOWHERE && step->good && !step->fixed_at && told_stands(step->told) &&
                step->told->finding->kind != FINDING_DRIFT && line->origin == ORIGIN_BRANCH)
                return true;
    return false;
}

/* Every job gets at least one step further, however many commits it has to skip for that. */
static bool may_bisect(const Work *work, const Judging *judging)
{
    return !judging->has_narrowed || has_findings_to_find_again(work->line) ||
           work->executor->seconds(work->executor) <= judging->deadline;
}

static bool bisect(Work *work, const Want *want, Judging *judging, GError **error)
{
    if (!judging->deadline)
        judging->deadline = work->executor->seconds(work->executor) + work->config->bisect_budget;
    work_say(work, "Bisecting %d commits", want->high - want->low);
    g_array_append_val(judging->trail, *want);
    if (!results_take(work, want, error))
        return false;
    FOR_EACH (const Track, track, want->tracks) {
        const Point *point = track_find(track, want->at);
        judging->has_narrowed |= point && point->own.count > 0;
    }
    return true;
}

static bool measure(Work *work, const Commits *commits, const Scope *scope, Want *want,
                    Judging *judging, GError **error)
{
    g_autoptr(GPtrArray) planned = want->tracks;
    want->tracks = means_cases_for(want);
    if (want->kind != WANT_REPEATS && !repeats_store(work, error))
        return false;
    switch (want->kind) {
    case WANT_TRIES:
        return results_try(work, want, error);
    case WANT_REPEATS:
        return repeats_take(work, want, error);
    case WANT_REBUILD:
        return repeats_rebuild(work, want, error);
    case WANT_COMMITS:
        commits_open_merge(commits, work_hash(work, want->low), work_hash(work, want->high));
        g_clear_pointer(&judging->books, g_ptr_array_unref);
        g_array_set_size(judging->trail, 0);
        work->has_acted = true;
        return load_line(work, commits, scope, error);
    default:
        return want->is_bisection
                   ? work_may_go_on(work, error) && bisect(work, want, judging, error)
                   : results_take(work, want, error);
    }
}

static void derive_anew(Work *work, Judging *judging)
{
    results_drop_outdated(work);
    means_update(work->line);
    g_clear_pointer(&judging->books, g_ptr_array_unref);
    judging->books = derive(work->line);
}

static bool complete_line(Work *work, const Commits *commits, const Scope *scope, Judging *judging,
                          GError **error)
{
    for (;;) {
        work->line->may_bisect = may_bisect(work, judging);
        derive_anew(work, judging);
        g_autoptr(GPtrArray) wants = plan(work->line, judging->books);
        if (wants->len == 0)
            return true;
        work->has_acted = false;
        FOR_EACH (Want, want, wants)
            if (!measure(work, commits, scope, want, judging, error))
                return false;
        if (!work->has_acted)
            return fail(error, ERROR_INFRASTRUCTURE, "a measurement that is needed gives nothing");
    }
}

/* One trouble hides no other: what no measurement is missing for can be told. */
static void give_up_the_rest(Work *work, Judging *judging)
{
    work->line->may_bisect = false;
    for (bool has_wants = true; has_wants;) {
        derive_anew(work, judging);
        g_autoptr(GPtrArray) wants = plan(work->line, judging->books);
        FOR_EACH (const Want, want, wants)
            FOR_EACH (Track, track, want->tracks)
                if (!track->trouble)
                    track->trouble = g_strdup("the job ended before it was judged");
        has_wants = wants->len > 0;
    }
}

bool judge(Work *work, const Commits *commits, const Scope *scope, Judging *judging, GError **error)
{
    judging_clear(judging);
    judging->trail = g_array_new(FALSE, FALSE, sizeof(Want));
    if (!load_line(work, commits, scope, error))
        return false;
    g_autoptr(GError) problem = NULL;
    bool is_whole = complete_line(work, commits, scope, judging, &problem);
    store_roll_back(work->store);
    bool is_stored = repeats_store(work, is_whole ? &problem : NULL);
    bool goes_on_later = !is_stored || !supervise_may_go_on(problem ? NULL : &problem) ||
                         error_is(problem, ERROR_INTERRUPTED) || error_is(problem, ERROR_INPUT);
    if (problem && !goes_on_later)
        give_up_the_rest(work, judging);
    if (!goes_on_later)
        judging->news =
            record(work, scope, judging->books, judging->trail, problem ? NULL : &problem);
    if (!judging->news)
        g_clear_pointer(&judging->books, g_ptr_array_unref);
    bool is_done = !problem;
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return is_done;
}
