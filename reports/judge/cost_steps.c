#include "reports/judge/cost_steps.h"

#include "reports/judge/conclude.h"
#include "reports/judge/pair.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* In thresholds: single runs that differ by this much are hardly noise. */
#define CLEAR 2
/* In thresholds: a step this near to the told one is that one. */
#define AS_TOLD 0.25
/* In standard errors: how far a single run is taken to be off. */
#define DOUBTED_ERRORS 2
/* As a suspicion: that a stall which is open has been fixed. */
#define OPEN_STALL 0.9

GPtrArray *cost_points(const Books *books, const Rows *rows)
{
    GPtrArray *points = g_ptr_array_new();
    FOR_EACH (Point, point, books->track->points)
        if (books_has_cost(books, point) && point_level(point, rows))
            g_ptr_array_add(points, point);
    return points;
}

static bool is_told_cost(const ToldStep *told, const char *metric)
{
    return told->aspect == metric && told->high != NOWHERE &&
           kind_moves_cost(told->told->finding->kind);
}

static bool is_searched(const Track *track, const char *metric, int low, int high)
{
    FOR_EACH (const ToldStep, told, track->told)
        if (is_told_cost(told, metric) && told->low < high && low < told->high)
            return true;
    return low < track->first || high > track->last || (low < track->next && track->start < high);
}

/* Work that has only moved leaves all else to the remainder, even its own net change. */
static void take_moves(Step *step)
{
    FOR_EACH (const Change, row, step->rows) {
        if (!row->former_pass)
            continue;
        step->delta[rows_find(step->names, row->pass)] += row->before;
        step->delta[rows_find(step->names, row->former_pass)] -= row->before;
    }
    step->delta[0] = -step->size;
    step->size = 0;
}

/* Where rows do not add up, only those that moved count. */
static void take_sizes(Step *step, const Pair *pair)
{
    const Change *total = step->rows->pdata[0];
    bool adds_up = pair_threshold(pair) > 0;
    step_set_names(step, pair->rows);
    FOR_EACH (const Change, row, step->rows) {
        step->pass = row->leads ? g_intern_string(row->pass) : step->pass;
        if (!*row->pass || !change_is_confirmed(row))
            continue;
        step->size += change_delta(row);
        step->delta[rows_find(pair->rows, row->pass)] = change_delta(row);
    }
    if (change_is_confirmed(total) && (adds_up || !step->size))
        step->size = step->delta[0] = change_delta(total);
    if (step->kind == FINDING_MOVED)
        take_moves(step);
    else if (adds_up)
        pair_deltas(pair, step->delta, step->width);
    step->threshold = total->threshold;
    step->margin = pair->runs > 0 ? total->margin : NAN;
    step->is_rough = pair->runs == 0;
    step->changes_output =
        pair->low->output && pair->high->output && pair->low->output != pair->high->output;
}

static GPtrArray *steps_of(const Pair *pair, const GPtrArray *changes)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    g_autoptr(GPtrArray) kinds = changes_conclude(changes);
    FOR_EACH (Finding, shown, kinds) {
        Step *step = step_new(pair->track, shown->kind, pair->rows->metric, pair->low->position,
                              pair->high->position);
        g_ptr_array_extend_and_steal(step->rows, shown->series);
        shown->series = change_list_new();
        take_sizes(step, pair);
        FOR_EACH (const ToldStep, told, pair->track->told)
            if (is_told_cost(told, step->aspect) && kind_moves_cost(step->kind) &&
                told->low == step->low && told->high == step->high &&
                (!step->told || told->size * step->size > 0))
                step->told = told;
        g_ptr_array_add(steps, step);
    }
    return steps;
}

static bool has_moved(const GPtrArray *changes)
{
    return changes_any(changes, DIRECTION_SLOWER) || changes_any(changes, DIRECTION_FASTER);
}

static void note_narrowing(const Books *books, Step *step)
{
    step->is_unfinished = kind_moves_cost(step->kind) && has_moved(step->rows) &&
                          (!step->told || step->told->unfinished) &&
                          books_can_narrow(books, step->low, step->high);
    step->is_final = !step->is_unfinished || !books->line->may_bisect;
}

static const ToldStep *find_told(const Pair *pair)
{
    FOR_EACH (const ToldStep, told, pair->track->told)
        if (is_told_cost(told, pair->rows->metric) && told->low == pair->low->position &&
            told->high == pair->high->position)
            return told;
    return NULL;
}

/* The points that a step was told from give it again, without a test. */
static bool take_as_told(const Pair *pair, Books *books)
{
    g_autoptr(GPtrArray) changes = pair_compare(pair, RIGOUR_MEANS);
    g_autoptr(GPtrArray) steps = steps_of(pair, changes);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    MOVE_IF(Step, step, steps, known,
            step->told && fabs(step->size - step->told->size) <= AS_TOLD * step->threshold);
    FOR_EACH (Step, step, known) {
        step->margin =
            step->is_rough || isnan(step->told->margin) ? step->margin : step->told->margin;
        note_narrowing(books, step);
        g_ptr_array_add(books->steps, step);
    }
    return known->len > 0;
}

/* NULL unless single runs show a step clearly. Those of a mean are many already. */
static Step *guess_step(const Pair *pair, const Books *books)
{
    double threshold = pair_threshold(pair);
    double least = pair->track->kind == TRACK_CASE
                       ? CLEAR * threshold + 2 * DOUBTED_ERRORS * pair_error(pair)
                       : threshold;
    if (threshold <= 0 || !metric_find(pair->rows->metric)->is_steady)
        return NULL;
    g_autoptr(GPtrArray) changes = pair_compare(pair, RIGOUR_MEANS);
    g_autoptr(GPtrArray) steps = steps_of(pair, changes);
    Step *step = steps->len > 0 ? steps->pdata[0] : NULL;
    if (!step || !kind_moves_cost(step->kind))
        return NULL;
    FOR_EACH (const Change, row, step->rows) {
        if (row->leads && fabs(change_delta(row)) >= least) {
            note_narrowing(books, step);
            return g_ptr_array_steal_index(steps, 0);
        }
    }
    return NULL;
}

static Doubt *repeat(const Pair *pair, Books *books)
{
    return books_doubt(books, pair_next_round(pair), guess_step(pair, books));
}

static bool is_faint(const GPtrArray *changes)
{
    FOR_EACH (const Change, row, changes)
        if (!g_str_equal(row->metric, INSTRUCTIONS) || fabs(change_delta(row)) >= row->threshold ||
            change_is_notable_rename(row) || change_is_small_slowdown(row))
            return false;
    return true;
}

/* Noise is not a pass: where the case is known to be noisy, a small difference clears nothing. A
 * mean is dear to repeat, so there a pass has to reach the threshold. */
static bool is_suspect(const Pair *pair, const GPtrArray *changes)
{
    FOR_EACH (const Change, row, changes)
        if (pair->track->kind == TRACK_CASE || !*row->pass
                ? change_is_suspect(row)
                : fabs(change_delta(row)) >= row->threshold)
            return true;
    double threshold = pair_threshold(pair);
    return threshold > 0 && metric_find(pair->rows->metric)->is_steady &&
           fabs(change_delta(changes->pdata[0])) + DOUBTED_ERRORS * pair_error(pair) >=
               TOLERANCE * threshold;
}

/* A step on the branch will one day be set against its fix, so its size has to be known well. */
static bool is_too_rough(const Pair *pair, const Step *step)
{
    return pair->line->origin == ORIGIN_BRANCH && metric_find(step->aspect)->is_steady &&
           step->margin > step->threshold && pair_may_repeat(pair);
}

static void judge_repeats(const Pair *pair, Books *books, const GPtrArray *guide)
{
    const Line *line = pair->line;
    int low = pair->low->position;
    int high = pair->high->position;
    bool is_news = !find_told(pair);
    bool goes_on = has_moved(guide) && line->may_bisect && books_can_narrow(books, low, high);
    g_autoptr(GPtrArray) alarm = is_news && !goes_on ? pair_compare(pair, RIGOUR_ALARM) : NULL;
    const GPtrArray *changes = alarm ? alarm : guide;
    bool is_spent = pair->runs >= pair->track->max_repeats || !pair_may_repeat(pair);
    g_autoptr(GPtrArray) steps = steps_of(pair, changes);
    bool lacks_repeats = changes_are_in_doubt(changes) && !is_spent;
    bool is_alarm = alarm && has_moved(alarm);
    FOR_EACH (Step, step, steps) {
        note_narrowing(books, step);
        lacks_repeats |= step->is_final && has_moved(step->rows) && is_too_rough(pair, step);
    }
    if (lacks_repeats || (is_alarm && !pair->is_own && pair_may_repeat(pair)))
        repeat(pair, books);
    else if (is_alarm && !pair_is_built_alike(line, low, high))
        books_doubt(books, (Want){.kind = WANT_REBUILD, .low = low, .high = high},
                    guess_step(pair, books));
    else
        g_ptr_array_extend_and_steal(books->steps, g_steal_pointer(&steps));
}

/* Whether repeats have shown a step in a range around the pair's. */
static bool is_within_step(const Pair *pair)
{
    FOR_EACH (const Point, low, pair->track->points) {
        FOR_EACH (const Take, take, low->takes) {
            const Point *high = track_find(pair->track, take->sitting.partner);
            if (take->rows != pair->rows || low->position > pair->low->position || !high ||
                high->position < pair->high->position || !point_level(high, pair->rows))
                continue;
            Pair outer = pair_of(pair->line, pair->track, pair->rows, low, high);
            g_autoptr(GPtrArray) changes = pair_compare(&outer, RIGOUR_GUIDE);
            if (outer.runs > 0 && has_moved(changes))
                return true;
        }
    }
    return false;
}

/* Single runs may hide a stall, and no remainder would bring it back. So they neither choose the
 * half that holds one, nor rule out the fix of one that is open. */
static void doubt_stall(const Pair *pair, Books *books, const GPtrArray *changes)
{
    if (is_within_step(pair)) {
        repeat(pair, books);
        return;
    }
    Change strongest = {0};
    FOR_EACH (const ToldStep, told, pair->track->told)
        if (is_told_cost(told, pair->rows->metric) &&
            told->told->finding->kind == FINDING_SLOWDOWN && told->told->is_watched &&
            told->fixed == NOWHERE && told->high <= pair->low->position &&
            pair->low->position >= pair->track->start)
            strongest = (Change){.pass = (char *)told->pass, .suspicion = OPEN_STALL};
    FOR_EACH (const Change, row, changes)
        strongest = row->suspicion > strongest.suspicion ? *row : strongest;
    if (strongest.suspicion <= 0)
        return;
    Doubt *doubt = repeat(pair, books);
    doubt->suspicion = strongest.suspicion;
    doubt->aspect = pair->rows->metric;
    doubt->pass = g_intern_string(strongest.pass);
}

static void judge_pair(const Pair *pair, Books *books)
{
    const ToldStep *told = find_told(pair);
    if (line_has_twins(pair->line, pair->low->position, pair->high->position) ||
        (told && take_as_told(pair, books)))
        return;
    g_autoptr(GPtrArray) changes = pair_compare(pair, RIGOUR_GUIDE);
    if (changes->len == 0)
        return;
    if (pair->runs > 0)
        judge_repeats(pair, books, changes);
    else if (((const Change *)changes->pdata[0])->is_stall && pair_may_repeat(pair))
        doubt_stall(pair, books, changes);
    else if (is_suspect(pair, changes) && pair_may_repeat(pair))
        repeat(pair, books)->is_faint = is_faint(changes);
}

void cost_steps_find(const Line *line, Books *books)
{
    Track *track = books->track;
    FOR_EACH (const Rows, rows, track->rows) {
        g_autoptr(GPtrArray) points = cost_points(books, rows);
        const Point *low = NULL;
        FOR_EACH (const Point, high, points) {
            if (low && is_searched(track, rows->metric, low->position, high->position)) {
                Pair pair = pair_of(line, track, rows, low, high);
                judge_pair(&pair, books);
            }
            low = high;
        }
    }
}

static void add_row(Step *step, const ToldStep *told, const char *pass, double before, double after,
                    double total)
{
    Change row = {.pipeline = told->pipeline,
                  .model = told->model,
                  .pass = (char *)pass,
                  .metric = (char *)told->aspect,
                  .before = before,
                  .after = after,
                  .margin = NAN,
                  .total = total,
                  .threshold = step->threshold,
                  .leads = g_str_equal(pass, told->pass)};
    g_ptr_array_add(step->rows, change_copy(&row));
}

/* As it was told. `level` is the case's total before it, under today's terms, and `like` shows how
 * that is divided among the rows. */
static Step *remembered_step(Track *track, const ToldStep *told, const Rows *rows, double level,
                             const Take *like)
{
    Step *step = step_new(track, told->told->finding->kind, told->aspect, told->low, told->high);
    double scale = told->total > 0 && level > 0 ? level / told->total : 1;
    step->pass = told->pass;
    step->told = told;
    step->is_remembered = true;
    step->is_unfinished = told->unfinished;
    step->changes_output = step->kind == FINDING_CHANGED_OUTPUT;
    step->size = scale * told->size;
    step->threshold = scale * told->threshold;
    /* Under other terms it has another size, and nobody knows which. */
    step->margin = scale == 1 ? told->margin : (TOLERANCE - 1) * fabs(step->size);
    step_set_names(step, rows);
    guint lead = rows_find(rows, told->pass);
    double own = lead ? scale * (told->after - told->before) : 0;
    double rest = take_mean(like, 0) - (lead ? take_mean(like, lead) : 0);
    step->delta[0] = step->size;
    for (guint row = 1; row < step->width; row++) {
        step->delta[row] = row == lead ? own
                           : rest > 0  ? (step->size - own) * take_mean(like, row) / rest
                                       : 0;
        step->delta[0] -= step->delta[row];
    }
    double total = scale * told->total;
    if (*told->pass && !isnan(total))
        add_row(step, told, TOTAL, total, total + step->size, total);
    add_row(step, told, told->pass, scale * told->before, scale * told->after, total);
    return step;
}

static bool is_spoken_for(const Books *books, const ToldStep *told, const GPtrArray *points)
{
    guint ends = 0;
    FOR_EACH (const Point, point, points)
        ends += point->position == told->low || point->position == told->high;
    FOR_EACH (const Step, step, books->steps)
        if (step->aspect == told->aspect && kind_moves_cost(step->kind) && !step->is_remembered &&
            (step->kind != FINDING_MOVED || told->told->finding->kind == FINDING_MOVED) &&
            step_overlaps(step, told->low, told->high))
            return true;
    return ends == 2;
}

static int by_position(gconstpointer left, gconstpointer right)
{
    return (*(ToldStep *const *)left)->high - (*(ToldStep *const *)right)->high;
}

/* Each step takes its part of the level that the last point before it, and the steps since, lead
 * to. Before the first point, that is reckoned backwards. */
static void remember_metric(Books *books, const Rows *rows)
{
    g_autoptr(GPtrArray) points = cost_points(books, rows);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    FOR_EACH (ToldStep, told, books->track->told) {
        if (!is_told_cost(told, rows->metric) || points->len == 0)
            continue;
        if (is_spoken_for(books, told, points))
            g_hash_table_add(books->answered, told);
        else
            g_ptr_array_add(missing, told);
    }
    if (missing->len == 0)
        return;
    g_ptr_array_sort(missing, by_position);
    const Point *first = points->pdata[0];
    const Take *like = point_level(first, rows);
    double level = take_mean(like, 0);
    FOR_EACH (const ToldStep, told, missing)
        if (told->low < first->position && told->total > 0 && told->total + told->size > 0)
            level /= 1 + told->size / told->total;
    guint next = 0;
    FOR_EACH (const ToldStep, told, missing) {
        for (; next < points->len && ((Point *)points->pdata[next])->position <= told->low; next++)
            level = take_mean(like = point_level(points->pdata[next], rows), 0);
        Step *step = remembered_step(books->track, told, rows, level, like);
        level += step->size;
        g_ptr_array_add(books->steps, step);
    }
}

/* A step on a commit that has left the branch is answered once the tip is known, and nothing is
 * left to bisect that could be the same. A case has one note that it is unstable, which moves on.
 */
void cost_steps_remember(const Line *line, Books *books)
{
    bool is_unstable = false;
    bool is_finished = true;
    FOR_EACH (const Step, step, books->steps) {
        is_unstable |= step->kind == FINDING_UNSTABLE;
        is_finished &= !step->is_unfinished || line->origin != ORIGIN_BRANCH;
    }
    const Point *tip = track_find(books->track, branch_tip(line->branch));
    bool is_known_at_tip = books_has_cost(books, tip);
    FOR_EACH (ToldStep, told, books->track->told) {
        FindingKind kind = told->told->finding->kind;
        if (finding_is_failure(told->told->finding) || kind == FINDING_DRIFT)
            continue;
        bool is_answered = told->high == NOWHERE && is_known_at_tip && is_finished;
        FOR_EACH (const Step, step, books->steps)
            is_answered |= kind == FINDING_SMALL_SLOWDOWN && step->kind == kind &&
                           step_overlaps(step, told->low, told->high);
        if (is_answered || (kind == FINDING_UNSTABLE && is_unstable))
            g_hash_table_add(books->answered, told);
    }
    FOR_EACH (const Rows, rows, books->track->rows)
        remember_metric(books, rows);
}
