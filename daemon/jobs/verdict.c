#include "daemon/jobs/verdict.h"

#include "daemon/alerts/announce.h"
#include "daemon/explain/explain.h"
#include "daemon/jobs/fix.h"
#include "daemon/jobs/record.h"
#include "probes/counters/reading.h"
#include "probes/process/supervise.h"
#include "reports/judge/pair.h"
#include "reports/judge/tally.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/jobs.h"
#include "schema/store/judged.h"
#include "schema/store/told.h"

#include <math.h>

enum {
    LISTED_REASONS = 10,
    /* Standard errors by which single runs have to differ, for a change to be noticed at all. */
    NOTICED_ERRORS = 3,
};

static char *complain(Work *work, const Track *track, char *reason)
{
    if (!strstr(work->trouble->str, reason))
        g_string_append_printf(work->trouble, "\n%s%s%s%s%s", track->pipeline,
                               *track->pipeline ? " on " : "", track->model,
                               *track->pipeline ? " " : "", reason);
    return reason;
}

static char *why_no_cost(Work *work, const Books *books, const Point *head)
{
    const char *hash = work_hash(work, work->line->head);
    if (line_build_failure(work->line, work->line->head))
        return g_strdup_printf(SHORT_HASH " does not build", hash);
    FOR_EACH (const Step, step, books->steps)
        if (g_str_equal(step->aspect, OUTPUT_CHECK) && step->left > 0 && head->is_empty)
            return g_strdup_printf("its output is empty at " SHORT_HASH, hash);
    return head->status == CASE_UNMEASURED
               ? complain(work, books->track,
                          work_describe_trouble(work, head->position, head->obstacle))
               : g_strdup_printf("the compiler fails on it at " SHORT_HASH, hash);
}

/* A check that was made before and cannot be now leaves a part of the case unwatched. */
static char *why_unchecked(Work *work, const Track *track, const Point *head)
{
    const Runs *runs = head->own.checked > 0 ? &head->own : &head->earlier;
    if (runs->failures)
        FOR_EACH_VALUE (const Sightings, check, runs->failures) {
            if (!check->obstacle ||
                !store_check_was_made(work->store, CASE_KEY(track), check->aspect))
                continue;
            g_autofree char *cause =
                g_strdup_printf("%s can no longer be checked: %s", check->aspect, check->obstacle);
            return check->blames_machine
                       ? complain(work, track, work_describe_trouble(work, head->position, cause))
                       : g_steal_pointer(&cause);
        }
    return NULL;
}

/* A change that is not bisected to the end, or too noisy to confirm, may hide a slowdown. */
static char *why_in_doubt(const Work *work, const Books *books)
{
    FOR_EACH (const Step, step, books->steps) {
        if (step->is_unfinished && kind_moves_cost(step->kind) && step->left <= 0 &&
            step->high > work->line->floor && step->high <= work->line->head)
            return g_strdup_printf("a change in " SHORT_HASH ".." SHORT_HASH
                                   " is not bisected yet, and may hide a slowdown",
                                   work_hash(work, step->low), work_hash(work, step->high));
        FOR_EACH (const Change, row, step->rows)
            if (step->kind == FINDING_UNSTABLE && change_delta(row) >= row->threshold)
                return g_strdup_printf("it seems slower, but is too noisy to tell in %u repeats",
                                       books->track->max_repeats);
    }
    return NULL;
}

/* The pass whose repeats lie furthest apart, or NULL. */
static const char *noisiest_pass(const Take *take)
{
    const char *pass = NULL;
    double most = 0;
    for (guint row = 1; row < take->count; row++) {
        double squares = 0;
        for (guint i = take->ends[row - 1]; i < take->ends[row]; i++)
            squares += pow(take->values[i] - take->means[row], 2);
        pass = squares > most ? take->rows->passes->pdata[row] : pass;
        most = fmax(most, squares);
    }
    return pass;
}

static char *advise(const Pair *pair)
{
    if (!counters_count_instructions(pair->track->counters))
        return g_strdup("counting instructions would steady it");
    const char *pass = noisiest_pass(pair->after);
    if (g_strcmp0(pass, OTHER_THREADS) == 0)
        return g_strdup("its threads vary most, and running on one would steady it");
    return g_strdup_printf("%s%sa higher `max_repeats` would show smaller changes",
                           pass ? pass : "", pass ? " varies most, and " : "");
}

/* Why the pair cannot show a change of its threshold's part; NULL where it can. Counts are taken to
 * be steady until repeats show otherwise, but times are not. */
static char *describe_noise(const Pair *pair, double least)
{
    const Metric *metric = metric_find(pair->rows->metric);
    bool is_timed = metric->unit == UNIT_SECONDS;
    double threshold = pair_threshold(pair);
    const char *what = NULL;
    if (least > TOLERANCE * threshold)
        what = "is the noisiest case";
    else if (is_timed && threshold <= metric->floor)
        what = "is too short to be timed closely";
    else if (is_timed && least == 0 && pair->low != pair->high &&
             !line_has_twins(pair->line, pair->low->position, pair->high->position))
        what = "was timed once at each revision, so its noise is not known";
    if (!what)
        return NULL;
    g_autofree char *advice = advise(pair);
    return g_strdup_printf("%s on %s %s: %s", pair->track->pipeline, pair->track->model, what,
                           advice);
}

static void note_resolution(const Line *line, Track *track, const Point *start, const Point *head,
                            const char *metric, Verdict *verdict)
{
    const Rows *rows = track_find_rows(track, metric);
    if (!rows || !point_level(start, rows) || !point_level(head, rows))
        return;
    Pair pair = pair_of(line, track, rows, start, head);
    double threshold = pair_threshold(&pair);
    g_autoptr(GPtrArray) changes =
        threshold > 0 && pair.runs > 0 ? pair_compare(&pair, RIGOUR_ALARM) : change_list_new();
    const Change *total = changes->len > 0 ? changes->pdata[0] : NULL;
    /* Repeats that have cleared a case have shown what they could, without being enough for an
     * alarm. */
    double least = total && total->direction == DIRECTION_UNDECIDED ? total->least
                   : total && total->direction == DIRECTION_SAME
                       ? total->margin
                       : NOTICED_ERRORS * pair_error(&pair);
    double resolution = fmax(threshold, least) / take_mean(pair.before, 0);
    if (threshold <= 0 || !(resolution > verdict->resolution))
        return;
    verdict->resolution = resolution;
    g_free(verdict->noise);
    verdict->noise = describe_noise(&pair, least);
}

static char *judge_case(Work *work, const Books *books, Verdict *verdict)
{
    const Line *line = work->line;
    Track *track = books->track;
    const Point *head = track_find(track, line->head);
    if (books->trouble)
        return complain(work, track, g_strdup(books->trouble));
    if (!books_has_cost(books, head))
        return why_no_cost(work, books, head);
    char *reason = record_why_uncompared(work, books);
    g_autofree char *unchecked = why_unchecked(work, track, head);
    if (reason)
        return reason;
    verdict->compared_in_part++;
    const Point *start = track_find(track, track->start);
    if (books_has_cost(books, start)) {
        const char *counted[] = {INSTRUCTIONS, NULL};
        const char *timed[] = {CPU_TIME, WALL_TIME, NULL};
        for (const char **metric = counters_count_instructions(track->counters) ? counted : timed;
             *metric && (start != head || line->origin == ORIGIN_BRANCH); metric++)
            note_resolution(line, track, start, head, *metric, verdict);
        if (start->output && head->output && start->output != head->output)
            verdict_add_output(verdict, track->pipeline, track->model, NULL)->since =
                g_strdup(work_hash(work, start->position));
    }
    verdict->outputs_unknown += !books_has_cost(books, start) || !start->output || !head->output;
    return unchecked ? g_steal_pointer(&unchecked) : why_in_doubt(work, books);
}

Verdict *verdict_of(Work *work, const GPtrArray *books)
{
    const Books *builds = books->pdata[0];
    Verdict *verdict = verdict_new();
    if (builds->trouble)
        g_free(complain(work, builds->track, g_strdup(builds->trouble)));
    for (guint i = 1; i <= work->line->tracks->len; i++) {
        const Books *own = books->pdata[i];
        g_autofree char *reason = builds->trouble ? g_strdup("the job ended before it was judged")
                                                  : judge_case(work, own, verdict);
        verdict->compared += !reason;
        if (reason)
            verdict_leave_out(verdict, own->track->pipeline, own->track->model, reason);
    }
    tally_means(books, verdict);
    if (work->job->finding)
        verdict->fix = fix_judge(work, books);
    return verdict;
}

/* Whether something is left of the finding in the job's pipelines, within the head's history. One
 * on a commit that has left counts until it is judged again. */
static bool concerns(const Work *work, const Told *told, GHashTable *gone)
{
    const Line *line = work->line;
    bool is_in_history = told->high <= line->head;
    FOR_EACH (const ToldStep, step, told->steps) {
        SeriesKey key = {step->pipeline, step->model, step->bad, .metric = step->aspect};
        if (is_in_history && !step->fixed_at && line_is_configured(line, step) &&
            !series_table_has(gone, key) &&
            (!*step->pipeline || pipeline_is_chosen(work->job->pipelines, step->pipeline)))
            return true;
    }
    return false;
}

/* Off the branch, a finding of the branch stays as it is, though its cost may be gone there. */
static GHashTable *find_gone(const Work *work, const GPtrArray *all)
{
    GHashTable *gone = series_table_new(NULL);
    FOR_EACH (const Books, books, all)
        FOR_EACH (const Step, step, books->steps)
            if (step->told && step->told->told->is_foreign && step->left <= 0)
                series_table_put(gone,
                                 (SeriesKey){step->track->pipeline, step->track->model,
                                             work_hash(work, step->high), .metric = step->aspect},
                                 NULL);
    return gone;
}

/* The findings that the job answers with, as they are stored now. */
static GPtrArray *find_tied(Work *work, const Scope *scope, const GPtrArray *books,
                            const GPtrArray *news)
{
    const Line *line = work->line;
    g_autoptr(GHashTable) gone = find_gone(work, books);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) candidates = list_borrow(news);
    FOR_EACH (const Finding, finding, news)
        g_hash_table_add(ids, (gpointer)&finding->id);
    FOR_EACH (const Told, told, line->told)
        if ((told->is_foreign ? told->is_watched && line->origin == ORIGIN_SIDE
                              : told->is_watched || line->origin != ORIGIN_BRANCH) &&
            !g_hash_table_contains(ids, &told->finding->id))
            g_ptr_array_add(candidates, told->finding);
    GPtrArray *tied = told_list_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (Finding, finding, candidates) {
        Told *told =
            g_hash_table_add(seen, &finding->id) ? store_told(work->store, finding->id) : NULL;
        if (!told)
            continue;
        told_place(told, line->branch);
        bool is_own_aside = scope->origin != ORIGIN_BRANCH && finding->origin == scope->origin;
        bool is_note = g_hash_table_contains(ids, &finding->id) && told->high <= line->head;
        if (is_own_aside                           ? told->finding->state != FINDING_WITHDRAWN
            : told->finding->state == FINDING_OPEN ? concerns(work, told, gone)
                                                   : is_note)
            g_ptr_array_add(tied, told);
        else
            told_free(told);
    }
    return tied;
}

/* The profile of a drift would show what any step within it has cost, too. */
static bool is_blurred(const Told *told, const GPtrArray *all)
{
    if (told->finding->kind == FINDING_DRIFT)
        FOR_EACH (const Books, books, all)
            FOR_EACH (const Step, step, books->steps)
                if (kind_moves_cost(step->kind) && step->kind != FINDING_DRIFT &&
                    step_overlaps(step, told->low, told->high) &&
                    change_is_of(finding_lead(told->finding), step->track->pipeline,
                                 step->track->model))
                    return true;
    return false;
}

/* A gate's findings show the pull request's range, but it is the merge that was measured. */
static void explain(Work *work, const Scope *scope, const Told *told)
{
    Explainer explainer = {work->config, work->store, work->executor, work->cases, work->job};
    Finding measured = *told->finding;
    if (scope->shown) {
        measured.good = (char *)work_hash(work, work->line->floor);
        measured.bad = (char *)work_hash(work, work->line->head);
    }
    if (measured.state == FINDING_OPEN ||
        (measured.kind == FINDING_CHANGED_OUTPUT && measured.state == FINDING_NOTED))
        explain_finding(&explainer, &measured);
}

static bool fail_uncompared(const Verdict *verdict, GError **error)
{
    g_autoptr(GString) text = g_string_new("no case could be compared:");
    for (guint i = 0; i < MIN(verdict->uncompared->len, LISTED_REASONS); i++) {
        const Uncompared *item = verdict->uncompared->pdata[i];
        g_string_append_printf(text, "\n%s on %s: %s", item->pipeline, item->model, item->reason);
    }
    return fail(error, ERROR_INFRASTRUCTURE, "%s", text->str);
}

bool verdict_close(Work *work, const Scope *scope, const GPtrArray *books, const Verdict *verdict,
                   const GPtrArray *news, GError **error)
{
    Store *store = work->store;
    const Line *line = work->line;
    g_autoptr(GPtrArray) tied = find_tied(work, scope, books, news);
    if (!verdict)
        FOR_EACH (Finding, finding, news) {
            g_autoptr(Told) told = store_told(store, finding->id);
            if (told)
                explain(work, scope, told);
        }
    FOR_EACH (const Told, told, tied)
        if (!is_blurred(told, books))
            explain(work, scope, told);
    if (verdict)
        explain_outputs(&(Explainer){work->config, store, work->executor, work->cases, work->job},
                        verdict->outputs_changed, work_hash(work, line->head));
    if (!supervise_may_go_on(error))
        return false;
    bool is_red = false;
    store_begin(store);
    FOR_EACH (const Told, told, tied) {
        store_add_job_finding(store, work->job->id, told->finding);
        is_red |= told->finding->state == FINDING_OPEN;
    }
    if (verdict)
        store_set_verdict(store, work->job->id, verdict);
    if (scope->origin == ORIGIN_BRANCH)
        announce_findings(work->config, store);
    if (!store_commit(store, error))
        return false;
    if (work->trouble->len > 0)
        return fail(error, ERROR_INFRASTRUCTURE, "some cases have no verdict:%s",
                    work->trouble->str);
    /* The fix of a crash has nothing to be compared with. */
    bool is_fix = verdict && verdict->fix.finding && !verdict->fix.remainder;
    bool had_earlier = line->oldest < line->head || line->origin != ORIGIN_BRANCH;
    return !verdict || verdict->compared_in_part > 0 || !had_earlier || is_red || is_fix ||
           fail_uncompared(verdict, error);
}
