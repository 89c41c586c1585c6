#include "daemon/jobs/record.h"

#include "daemon/findings/decide.h"
#include "daemon/git/branch.h"
#include "daemon/measure/results.h"
#include "probes/process/supervise.h"
#include "reports/judge/tell.h"
#include "schema/base/each.h"
#include "schema/store/judged.h"
#include "schema/store/revisions.h"
#include "schema/store/steps.h"
#include "schema/store/told.h"
#include "schema/verdict.h"

#include <math.h>

enum {
    LISTED_CONTRIBUTORS = 5,
};

char *record_why_uncompared(const Work *work, const Books *books)
{
    const Line *line = work->line;
    const Track *track = books->track;
    if (track->start == line->head)
        return line->origin == ORIGIN_BRANCH
                   ? store_judged_reason(work->store, CASE_KEY(track), work_hash(work, line->head))
                   : NULL;
    int other = track->start == NOWHERE ? track->next : track->start;
    const Point *point = track_find(track, other);
    const char *hash = work_hash(work, other);
    if (books_has_cost(books, point))
        return NULL;
    if (other == NOWHERE)
        return g_strdup(NO_EARLIER_RESULT);
    if (line_build_failure(line, other))
        return g_strdup_printf("the earlier revision " SHORT_HASH " cannot be built: %s", hash,
                               line_build_failure(line, other));
    if (!point->obstacle)
        return g_strdup_printf("its output is empty at " SHORT_HASH,
                               point->is_empty ? hash : work_hash(work, line->head));
    return g_strdup_printf("the earlier revision " SHORT_HASH " cannot %s it: %s", hash,
                           point->status == CASE_UNMEASURED ? "be measured on" : "compile",
                           point->obstacle);
}

static void mark(Work *work, const Scope *scope, const Books *books)
{
    const Track *track = books->track;
    const Case *item = track->item;
    bool is_first = true;
    FOR_EACH (const Point, point, track->points) {
        const char *hash = work_hash(work, point->position);
        int position = branch_position(scope->branch, hash);
        if (position == NOWHERE || !books_has_cost(books, point))
            continue;
        g_autofree char *reason = point->position == work->line->head
                                      ? record_why_uncompared(work, books)
                                  : is_first ? g_strdup(NO_EARLIER_RESULT)
                                             : NULL;
        is_first = false;
        branch_place(scope->branch, work->store, position);
        store_mark_judged(work->store, hash);
        store_judge(work->store, CASE_KEY(track), item->id, hash, reason);
        if (position == branch_tip(scope->branch))
            store_forget_marks_off_branch(work->store, CASE_KEY(track));
    }
}

/* The commits between the head and the nearest revisions that some case was compared with. */
static GPtrArray *find_covered(const Work *work, const GPtrArray *all)
{
    const Line *line = work->line;
    int low = line->head;
    int high = line->head;
    FOR_EACH (const Books, books, all) {
        const Track *track = books->track;
        if (books->trouble || !books_has_cost(books, track_find(track, line->head)))
            continue;
        low = books_has_cost(books, track_find(track, track->start)) ? MIN(low, track->start) : low;
        high = MAX(high, track->next);
    }
    return low < high
               ? work->history->between(work->history, work_hash(work, low), work_hash(work, high))
               : g_ptr_array_new();
}

static void add_trail(const Work *work, const GArray *trail, const Told *told)
{
    FOR_EACH_VALUE (const Want, want, trail) {
        if (told->high == NOWHERE || told->low < want->low || want->high < told->high)
            continue;
        bool is_skipped =
            told->finding->kind != FINDING_BROKEN_BUILD && line_build_failure(work->line, want->at);
        BisectionStep step = {g_strdup(work_hash(work, want->at)), want->high - want->low,
                              want->at - want->low,
                              is_skipped               ? "skipped"
                              : want->at <= told->low  ? "good"
                              : want->at >= told->high ? "bad"
                                                       : "skipped"};
        g_array_append_val(told->finding->steps, step);
    }
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(Contributor *const *)left)->change;
    double b = (*(Contributor *const *)right)->change;
    return (a < b) - (a > b);
}

/* NAN where the store has none. */
static double stored_total(const Work *work, const Track *track, const char *hash,
                           const char *metric)
{
    g_autoptr(GPtrArray) stored = results_stored(work, hash, track->item);
    const CaseResult *latest =
        stored->len > 0 ? ((StoredResult *)stored->pdata[stored->len - 1])->result : NULL;
    const Series *total = latest ? case_result_find(latest, TOTAL, metric) : NULL;
    return total ? series_mean(total) : NAN;
}

/* The nights that added most to the drift of a case, outside its steps. */
static void add_contributors(const Work *work, const Scope *scope, const Books *books,
                             Finding *drift)
{
    const Track *track = books->track;
    const char *metric = finding_lead(drift)->metric;
    int from = branch_position(scope->branch, drift->good);
    double before = stored_total(work, track, drift->good, metric);
    for (int to = from;
         (to = store_judged_from(work->store, CASE_KEY(track), to + 1)) != NOWHERE;) {
        const char *good = branch_hash(scope->branch, from);
        const char *bad = branch_hash(scope->branch, to);
        double after = stored_total(work, track, bad, metric);
        if (isnan(after))
            continue;
        bool is_step = false;
        FOR_EACH (const Step, step, books->steps)
            is_step |= kind_moves_cost(step->kind) &&
                       step_overlaps(step, branch_position(work->line->branch, good),
                                     branch_position(work->line->branch, bad));
        g_autoptr(Revision) revision = to == from + 1 ? store_revision(work->store, bad) : NULL;
        if (after > before && !is_step)
            finding_add_contributor(drift, good, bad, revision ? revision->subject : NULL,
                                    after / before - 1);
        before = after;
        from = to;
    }
    g_ptr_array_sort(drift->contributors, largest_first);
    g_ptr_array_set_size(drift->contributors,
                         (gint)MIN(drift->contributors->len, LISTED_CONTRIBUTORS));
}

static void store_telling(Work *work, const Scope *scope, const GPtrArray *all, const GArray *trail,
                          Told *told)
{
    Finding *finding = told->finding;
    store_save_told(work->store, told);
    add_trail(work, trail, told);
    store_add_steps(work->store, finding);
    if (finding->kind != FINDING_DRIFT || finding->state != FINDING_OPEN ||
        finding->origin != ORIGIN_BRANCH)
        return;
    FOR_EACH (const Books, books, all) {
        if (!change_is_of(finding_lead(finding), books->track->pipeline, books->track->model))
            continue;
        add_contributors(work, scope, books, finding);
        store_set_contributors(work->store, finding);
    }
}

GPtrArray *record(Work *work, const Scope *scope, const GPtrArray *books, const GArray *trail,
                  GError **error)
{
    Store *store = work->store;
    const Line *line = work->line;
    bool is_marked = scope->origin == ORIGIN_BRANCH && !((const Books *)books->pdata[0])->trouble;
    g_autoptr(GPtrArray) tellings = tell(line, books, scope->shown);
    g_autoptr(GPtrArray) covered = is_marked ? find_covered(work, books) : g_ptr_array_new();
    FOR_EACH (const Telling, telling, tellings)
        if (telling->told->finding->kind != FINDING_DRIFT && telling->is_news)
            line->commits.patch(line->commits.data, telling->told->finding->good,
                                telling->told->finding->bad);
    if (!supervise_may_go_on(error))
        return NULL;

    store_begin(store);
    FOR_EACH (const Books, own, books)
        if (is_marked && own->track->item && !own->trouble && !(own->mean && own->mean->trouble))
            mark(work, scope, own);
    if (is_marked && line->head != NOWHERE && !line_build_failure(line, line->head))
        store_mark_judged(store, work_hash(work, line->head));
    FOR_EACH (const Revision, revision, covered) {
        store_describe_revision(store, revision);
        store_cover_revision(store, revision->hash);
    }
    for (int at = scope->floor; scope->origin != ORIGIN_BRANCH && at <= scope->head; at++)
        store_cover_revision(store, branch_hash(scope->branch, at));
    if (scope->shown)
        store_cover_revision(store, scope->shown->bad);
    g_autoptr(GPtrArray) news = findings_new();
    FOR_EACH (const Telling, telling, tellings) {
        store_telling(work, scope, books, trail, telling->told);
        if (telling->is_news)
            g_ptr_array_add(news, finding_copy(telling->told->finding));
    }
    return store_commit(store, error) && findings_list_commits(store, work->history, error)
               ? g_steal_pointer(&news)
               : NULL;
}
