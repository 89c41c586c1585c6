#include "daemon/jobs/fix.h"

#include "reports/judge/books.h"
#include "reports/judge/pair.h"
#include "schema/base/each.h"
#include "schema/store/told.h"

#include <math.h>

bool fix_narrow_cases(Work *work, GError **error)
{
    const Job *job = work->job;
    g_autoptr(Told) sought = store_told(job->findings ? job->findings : work->store, job->finding);
    bool is_of_build = sought && sought->finding->kind == FINDING_BROKEN_BUILD;
    for (guint i = is_of_build ? 0 : work->cases->len; i-- > 0;) {
        bool is_needed = false;
        if (sought)
            FOR_EACH (const ToldStep, step, sought->steps)
                is_needed |= told_step_needs(step, CASE_KEY((const Case *)work->cases->pdata[i]));
        if (!is_needed)
            g_ptr_array_remove_index(work->cases, i);
    }
    return work->cases->len > 0 ||
           fail(error, ERROR_INPUT, "finding %" G_GINT64_FORMAT " is about none of these cases",
                job->finding);
}

/* 1 while it fails, and NAN where the head cannot tell. */
static double failure_left(const Books *books, const ToldStep *told)
{
    const Point *head = track_find(books->track, books->line->head);
    FOR_EACH (const Step, step, books->steps)
        if (step_is_failure(step) && step->aspect == told->aspect && step->fixed == NOWHERE &&
            !step->is_end)
            return 1;
    return head && runs_sightings(&head->own, told->aspect).absent +
                           runs_sightings(&head->earlier, told->aspect).absent >
                       0
               ? 0
               : NAN;
}

/* The base's history does not show the culprit, or shows its fix. So its level says whether it has
 * the cost. The pass and the total both have to come back, or work has only moved. */
static double left_by_levels(const Books *books, const ToldStep *told)
{
    const Line *line = books->line;
    const Rows *rows = track_find_rows(books->track, told->aspect);
    const Point *base = track_find(books->track, line->floor);
    const Point *head = track_find(books->track, line->head);
    if (!rows || !books_has_cost(books, base) || !point_level(base, rows) ||
        !point_level(head, rows))
        return NAN;
    Pair pair = pair_of(line, books->track, rows, base, head);
    guint row = rows_find(rows, told->pass);
    double level = take_mean(pair.before, row);
    bool has_it = told->fixed == NOWHERE && fabs(level - told->after) < fabs(level - told->before);
    return has_it * told->size + fmax(take_mean(pair.after, row) - level,
                                      take_mean(pair.after, 0) - take_mean(pair.before, 0));
}

/* As a part of its size. */
static double cost_left(const Books *books, const ToldStep *told)
{
    if (!books_has_cost(books, track_find(books->track, books->line->head)))
        return NAN;
    FOR_EACH (const Step, step, books->steps)
        if (step->told == told && told->fixed == NOWHERE)
            return step->left / step->size;
    double left = left_by_levels(books, told);
    Step like = {.track = books->track,
                 .aspect = told->aspect,
                 .size = told->size,
                 .threshold = told->threshold};
    return left < books_forgiven(&like) ? 0 : left / told->size;
}

Fix fix_judge(const Work *work, const GPtrArray *all)
{
    Fix fix = {work->job->finding, NULL};
    if (line_build_failure(work->line, work->line->head))
        return (Fix){fix.finding, g_strdup("it does not build")};
    const ToldStep *worst = NULL;
    double most = 0;
    bool is_unknown = false;
    FOR_EACH (const Books, books, all) {
        FOR_EACH (const ToldStep, told, books->track->told) {
            if (told->told->finding->id != fix.finding || !told->told->is_foreign)
                continue;
            double left = books->trouble                            ? NAN
                          : finding_is_failure(told->told->finding) ? failure_left(books, told)
                                                                    : cost_left(books, told);
            is_unknown |= isnan(left);
            worst = left > most ? told : worst;
            most = fmax(most, left);
        }
    }
    if (worst && finding_is_failure(worst->told->finding))
        fix.remainder = g_strdup_printf("%s on %s still fails", worst->pipeline, worst->model);
    else if (worst)
        fix.remainder = g_strdup_printf("%.0f%% of its cost is left in %s on %s", 100 * most,
                                        worst->pipeline, worst->model);
    else if (is_unknown)
        fix.remainder = g_strdup("its cases could not all be measured");
    return fix;
}
