#include "reports/judge/step.h"

#include "reports/judge/bisection.h"
#include "schema/base/each.h"

Step *step_new(Track *track, FindingKind kind, const char *aspect, int low, int high)
{
    Step step = {.track = track,
                 .kind = kind,
                 .aspect = g_intern_string(aspect),
                 .pass = g_intern_string(TOTAL),
                 .low = low,
                 .high = high,
                 .is_silent = track->kind == TRACK_SAMPLE,
                 .is_final = true,
                 .rows = change_list_new(),
                 .fixed = NOWHERE};
    return g_memdup2(&step, sizeof step);
}

void step_free(Step *step)
{
    if (!step)
        return;
    g_free(step->message);
    g_ptr_array_unref(step->rows);
    g_free(step->delta);
    g_clear_pointer(&step->payments, g_array_unref);
    g_free(step);
}

void step_set_names(Step *step, const Rows *names)
{
    step->names = names;
    step->width = names->passes->len;
    step->delta = g_new0(double, 3 * (gsize)step->width);
    step->open = step->delta + step->width;
    step->released = step->open + step->width;
}

void step_rename_rows(const Step *step, double *amounts)
{
    FOR_EACH (const Change, row, step->rows) {
        if (!row->former_pass)
            continue;
        guint former = rows_find(step->names, row->former_pass);
        amounts[rows_find(step->names, row->pass)] += amounts[former];
        amounts[former] = 0;
    }
}

bool step_is_failure(const Step *step)
{
    return step->kind <= FINDING_FAILED_CHECK;
}

bool kind_moves_cost(FindingKind kind)
{
    return kind == FINDING_SLOWDOWN || (kind >= FINDING_MOVED && kind <= FINDING_RESTORED);
}

bool step_overlaps(const Step *step, int low, int high)
{
    return step->low < high && low < step->high;
}

bool step_is_proven(const Line *line, const Step *step)
{
    int low = line_outer(line, step->low, -1);
    return line->origin != ORIGIN_IMPORT && low != NOWHERE &&
           line_outer(line, low + 1, 1) >= step->high;
}

static int earliest_first(gconstpointer left, gconstpointer right)
{
    return (*(Step *const *)left)->high - (*(Step *const *)right)->high;
}

void steps_sort(GPtrArray *steps)
{
    g_ptr_array_sort(steps, earliest_first);
}

static void doubt_clear(gpointer doubt)
{
    step_free(((Doubt *)doubt)->guess);
}

Books *books_new(const Line *line, Track *track)
{
    Books books = {.line = line,
                   .track = track,
                   .steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
                   .doubts = g_array_new(FALSE, FALSE, sizeof(Doubt)),
                   .answered = g_hash_table_new(NULL, NULL),
                   .blind = g_array_new(FALSE, FALSE, sizeof(int)),
                   .trouble = g_strdup(track->trouble)};
    g_array_set_clear_func(books.doubts, doubt_clear);
    return g_memdup2(&books, sizeof books);
}

void books_free(Books *books)
{
    g_ptr_array_unref(books->steps);
    g_array_unref(books->doubts);
    g_hash_table_unref(books->answered);
    g_array_unref(books->blind);
    g_free(books->trouble);
    g_free(books);
}

bool books_has_cost(const Books *books, const Point *point)
{
    return point && point->takes->len > 0 && point->is_empty == books->counts_empty &&
           !line_build_failure(books->line, point->position);
}

Doubt *books_doubt(Books *books, Want want, Step *guess)
{
    g_array_append_vals(books->doubts, &(Doubt){want, .guess = guess}, 1);
    return &g_array_index(books->doubts, Doubt, books->doubts->len - 1);
}

guint8 *books_mark_unusable(const Books *books, int low, int high)
{
    const Line *line = books->line;
    guint8 *marks = g_new0(guint8, high - low + 1);
    const int *blind = (const int *)books->blind->data;
    for (guint i = 0; i < books->blind->len; i += 2)
        for (int at = MAX(blind[i], low + 1); at <= MIN(blind[i + 1], high - 1); at++)
            marks[at - low] = REVISION_UNUSABLE;
    for (int at = low + 1; at < high; at++)
        if (at <= line->floor || track_has_tried(line, books->track, at))
            marks[at - low] = REVISION_UNUSABLE;
    return marks;
}

bool books_can_narrow(const Books *books, int low, int high)
{
    if (low == NOWHERE || high - low < 2 || books->line->origin == ORIGIN_IMPORT)
        return false;
    g_autofree guint8 *marks = books_mark_unusable(books, low, high);
    return bisection_choose(marks, high - low, 0) > 0;
}
