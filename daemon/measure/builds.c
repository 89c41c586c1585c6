#include "daemon/measure/builds.h"

#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/store/revisions.h"

void builds_note_earlier(Work *work, int position)
{
    Point *point = track_point(work->line->builds, position);
    work->has_acted |= !point->is_tried;
    point->is_tried = true;
    point->earlier.count = point->earlier.finished = 1;
}

static Build *make(Work *work, const char *hash, GError **error)
{
    g_autoptr(GPtrArray) facts = work->history->between(work->history, NULL, hash);
    if (!supervise_may_go_on(error))
        return NULL;
    if (facts->len == 0) {
        Build lost = {.failure =
                          g_strdup("the repository no longer has it; is it a shallow clone?")};
        return g_memdup2(&lost, sizeof lost);
    }
    const Revision *revision = facts->pdata[0];
    store_describe_revision(work->store, revision);
    work_say(work, "Building " SHORT_HASH " %s", hash, revision->subject);
    return work->executor->build(work->executor, hash, error);
}

/* The revision that cases were last judged at gets a second chance in the next job, and is then let
 * go. Where the head fails too, the line shows what that means. */
static void give_second_chance(Work *work, int position, const char *failure)
{
    const Line *line = work->line;
    if (line->origin != ORIGIN_BRANCH || line_build_failure(line, line->head) ||
        store_build_is_broken(work->store, work_hash(work, position), work->executor->recipe))
        return;
    g_autofree char *cause = g_strconcat("it built before, but now ", failure, NULL);
    FOR_EACH (Track, track, line->tracks)
        if (track->start == position)
            work_give_up(work, track, position, cause);
}

bool builds_make(Work *work, int position, GError **error)
{
    const char *hash = work_hash(work, position);
    g_autoptr(Build) build = make(work, hash, error);
    if (!build)
        return false;
    g_autoptr(CaseResult) run = case_result_new("", "", "", "");
    Point *point = track_point(work->line->builds, position);
    if (build->failure)
        case_result_set_status(run, CASE_FAILED, build->failure, NULL);
    runs_add(&point->own, run, false);
    point->is_tried = work->has_acted = true;
    if (build->failure)
        give_second_chance(work, position, build->failure);
    else
        line_set_artifact(work->line, position, build->digest, build->job);
    work->has_advanced |= !build->failure;
    store_set_build(work->store, hash, work->executor->recipe, !build->failure);
    return store_check(work->store, error);
}

bool builds_provide(Work *work, int position, GError **error)
{
    if (line_build_failure(work->line, position))
        return true;
    g_autoptr(Build) kept = work->executor->find_build(work->executor, work_hash(work, position));
    if (!kept)
        return builds_make(work, position, error);
    work->has_acted |= !line_artifact(work->line, position);
    line_set_artifact(work->line, position, kept->digest, kept->job);
    const Point *point = track_find(work->line->builds, position);
    if (!point || point->own.count == 0)
        builds_note_earlier(work, position);
    return true;
}
