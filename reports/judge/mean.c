#include "reports/judge/mean.h"

#include "reports/judge/pair.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    FEWEST_CASES = 10, /* so that their noise averages out */
    SAMPLE_CASES = 8,
};

static Track *add_mean(Line *line, const Track *like, const char *name, TrackKind kind)
{
    Track *mean = line_add_mean(line, like->pipeline, name, kind);
    const double *chosen =
        like->thresholds ? g_hash_table_lookup(like->thresholds, MEAN_KEY) : NULL;
    Criteria criteria = {.thresholds = like->thresholds};
    double threshold =
        chosen ? *chosen : MEAN_PART * criteria_threshold(&criteria, like->counters, INSTRUCTIONS);
    g_hash_table_insert(mean->thresholds, INSTRUCTIONS, g_memdup2(&threshold, sizeof threshold));
    mean->counters = like->counters;
    mean->max_repeats = like->max_repeats;
    return mean;
}

/* A mean is in the config while enough of its cases are. */
static void configure_means(GHashTable *configured)
{
    g_autoptr(GHashTable) by_pipeline = series_table_of_lists();
    g_autoptr(GList) keys = g_hash_table_get_keys(configured);
    for (const GList *link = keys; link; link = link->next) {
        SeriesKey key = {((const SeriesKey *)link->data)->pipeline, .model = MEAN};
        GPtrArray *cases = series_table_list(by_pipeline, key);
        g_ptr_array_add(cases, link->data);
        if (cases->len == FEWEST_CASES)
            series_table_put(configured, key, NULL);
    }
}

void means_add(Line *line, const char *selection)
{
    g_autoptr(GHashTable) by_pipeline = series_table_of_lists();
    g_autofree char *name = selection ? g_strdup_printf(MEAN_OF, selection) : g_strdup(MEAN);
    FOR_EACH (Track, track, line->tracks)
        g_ptr_array_add(series_table_list(by_pipeline, (SeriesKey){.pipeline = track->pipeline}),
                        track);
    FOR_EACH (const Track, track, line->tracks) {
        GPtrArray *cases = series_table_list(by_pipeline, (SeriesKey){.pipeline = track->pipeline});
        if (cases->len < FEWEST_CASES || cases->pdata[0] != track)
            continue;
        Track *mean = add_mean(line, track, g_intern_string(name), TRACK_MEAN);
        g_ptr_array_extend(mean->cases, cases, NULL, NULL);
        FOR_EACH (Track, one, cases)
            one->mean = mean;
        add_mean(line, track, "(sample)", TRACK_SAMPLE)->mean = mean;
    }
    if (line->configured)
        configure_means(line->configured);
}

/* Of the sitting, the take with the most repeats; for the sitting 0, the best level. May be NULL.
 */
static const Take *take_at(const Track *track, int position, gint64 sitting)
{
    const Point *point = track_find(track, position);
    const Rows *rows = track_find_rows(track, INSTRUCTIONS);
    const Take *best = point && !sitting ? point_level(point, rows) : NULL;
    if (point && sitting)
        FOR_EACH (const Take, take, point->takes)
            if (take->rows == rows && take->sitting.id == sitting &&
                (!best || take->repeats > best->repeats))
                best = take;
    return best && take_mean(best, 0) > 0 ? best : NULL;
}

/* The total is the geometric mean, and a pass has the part of that which it has of a case on
 * average. So a pass that adds 1% to each case adds 1% to the mean. */
static void add_take(Track *mean, Point *point, gint64 sitting)
{
    const GPtrArray *cases = mean->counted;
    guint repeats = sitting ? G_MAXUINT : 1;
    FOR_EACH (const Track, track, cases) {
        const Take *take = take_at(track, point->position, sitting);
        repeats = MIN(repeats, take ? take->repeats : 0);
    }
    if (repeats == 0)
        return;
    Rows *rows = track_rows(mean, INSTRUCTIONS);
    g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(double));
    for (guint i = 0; i < cases->len; i++) {
        const Take *take = take_at(cases->pdata[i], point->position, sitting);
        for (guint row = 0; row < take->count; row++) {
            if (!take_has_row(take, row))
                continue;
            guint first = rows_place(rows, take->rows->passes->pdata[row]) * repeats;
            g_array_set_size(sums, MAX(sums->len, first + repeats));
            for (guint run = 0; run < repeats; run++) {
                double total = sitting ? take_value(take, 0, run) : take_mean(take, 0);
                double value = sitting ? take_value(take, row, run) : take_mean(take, row);
                g_array_index(sums, double, first + run) +=
                    (row > 0 ? value / total : log(total)) / cases->len;
            }
        }
    }
    g_autoptr(CaseResult) result = case_result_new(mean->pipeline, mean->model, mean->counters, "");
    const double *sum = (const double *)sums->data;
    for (guint at = 0; at < sums->len; at++)
        if (sum[at] > 0)
            case_result_add(result, rows->passes->pdata[at / repeats], INSTRUCTIONS,
                            exp(sum[at % repeats]) * (at < repeats ? 1 : sum[at]));
    Take *take = take_new(rows, result, (Sitting){sitting, NOWHERE});
    if (take)
        point_add_take(point, take);
}

static void add_figures(Track *mean, Point *point)
{
    add_take(mean, point, 0);
    FOR_EACH (const Take, take, track_find(mean->counted->pdata[0], point->position)->takes)
        if (take->sitting.id && g_str_equal(take->rows->metric, INSTRUCTIONS))
            add_take(mean, point, take->sitting.id);
    guint64 outputs = 0;
    FOR_EACH (const Track, track, mean->counted)
        outputs += (guint64)track_find(track, point->position)->output;
    point->output = (gint64)outputs;
}

/* It has tried a revision once all its cases have. Yields whether most of them have figures. */
static bool add_point(const Line *line, Track *mean, const GPtrArray *sound, int position)
{
    Point *point = track_point(mean, position);
    guint with_figures = 0;
    point->is_tried = point->is_sought = true;
    FOR_EACH (const Track, track, sound) {
        const Point *own = track_find(track, position);
        bool is_tried = track_has_tried(line, track, position);
        point->is_tried &= is_tried;
        point->is_sought &= is_tried || (own && own->is_sought);
        with_figures += take_at(track, position, 0) != NULL;
    }
    return point->is_tried && 2 * with_figures > sound->len;
}

static bool has_figures_at_all(const Track *track, const GPtrArray *points)
{
    FOR_EACH (const Point, point, points)
        if (!take_at(track, point->position, 0) ||
            track_find(track, point->position)->is_empty !=
                track_find(track, ((const Point *)points->pdata[0])->position)->is_empty)
            return false;
    return true;
}

/* A case counts only if it has figures wherever the mean has, so that a crash is no step. */
static void update(const Line *line, Track *mean)
{
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    g_ptr_array_set_size(mean->points, 0);
    g_ptr_array_set_size(mean->counted, 0);
    FOR_EACH (Track, track, mean->cases)
        if (!track->trouble)
            g_ptr_array_add(sound, track);
    if (sound->len == 0)
        return;
    FOR_EACH (const Point, point, ((const Track *)sound->pdata[0])->points)
        if (add_point(line, mean, sound, point->position))
            g_ptr_array_add(whole, track_point(mean, point->position));
    FOR_EACH (Track, track, sound)
        if (has_figures_at_all(track, whole))
            g_ptr_array_add(mean->counted, track);
    if (2 * mean->counted->len > mean->cases->len)
        FOR_EACH (Point, point, whole)
            add_figures(mean, point);
}

static int by_start(gconstpointer left, gconstpointer right)
{
    const Track *a = *(Track *const *)left;
    const Track *b = *(Track *const *)right;
    return a->start != b->start ? a->start - b->start : a->first - b->first;
}

/* It has been judged as far as most of its cases. Drift is left to them. */
static void place(Track *track, const GPtrArray *cases)
{
    g_autoptr(GPtrArray) sorted = list_borrow(cases);
    g_ptr_array_sort(sorted, by_start);
    const Track *median = sorted->pdata[(sorted->len - 1) / 2];
    track->first = median->first;
    track->last = median->last;
    track->start = median->start;
    track->next = median->next;
}

/* Of its first result, so that the sample stays the same when it is repeated. */
static double first_total(const Track *track, int position)
{
    FOR_EACH (const Take, take, track_find(track, position)->takes)
        if (g_str_equal(take->rows->metric, INSTRUCTIONS))
            return take_mean(take, 0);
    return NAN;
}

static double first_change(const Line *line, const Track *track)
{
    return log(first_total(track, line->head) / first_total(track, track->mean->start));
}

static int cheapest_first(gconstpointer left, gconstpointer right, gpointer line)
{
    double a = first_total(*(Track *const *)left, ((const Line *)line)->head);
    double b = first_total(*(Track *const *)right, ((const Line *)line)->head);
    return (a > b) - (a < b);
}

static void choose_sample(Line *line, Track *sample)
{
    const Track *mean = sample->mean;
    g_ptr_array_set_size(sample->cases, 0);
    if (!take_at(mean, mean->start, 0) || !take_at(mean, line->head, 0))
        return;
    double change = 0;
    FOR_EACH (const Track, track, mean->counted)
        change += first_change(line, track) / mean->counted->len;
    if (fabs(change) < *(const double *)g_hash_table_lookup(mean->thresholds, INSTRUCTIONS))
        return;
    FOR_EACH (Track, track, mean->counted)
        if (first_change(line, track) / change >= 1 - FLT_EPSILON)
            g_ptr_array_add(sample->cases, track);
    g_ptr_array_sort_with_data(sample->cases, cheapest_first, line);
    g_ptr_array_set_size(sample->cases, (gint)MIN(sample->cases->len, SAMPLE_CASES));
}

void means_update(Line *line)
{
    FOR_EACH (Track, track, line->means) {
        place(track, (track->mean ? track->mean : track)->cases);
        if (track->kind == TRACK_SAMPLE)
            choose_sample(line, track);
        update(line, track);
    }
}

GPtrArray *means_cases_for(const Want *want)
{
    GPtrArray *cases = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (Track, track, want->tracks) {
        const GPtrArray *own = track->kind == TRACK_CASE    ? &(GPtrArray){(gpointer *)&track, 1}
                               : want->kind == WANT_REPEATS ? track->counted
                                                            : track->cases;
        FOR_EACH (Track, one, own)
            if ((one == track || !one->trouble) && g_hash_table_add(seen, one))
                g_ptr_array_add(cases, one);
    }
    return cases;
}

/* Its figures are those of the step, scaled to what is left of that. */
static Change example_row(const Step *step, const Track *track, const char *pass)
{
    const Take *before = take_at(track, step->low, 0);
    const Take *after = take_at(track, step->high, 0);
    guint row = rows_find(before->rows, pass);
    double scale = step->size > 0 && step->left > 0 ? step->left / step->size : 1;
    double level = row || !*pass ? take_mean(before, row) : 0;
    double delta = row || !*pass ? take_mean(after, row) - level : 0;
    Criteria criteria = {.thresholds = track->thresholds};
    return (Change){.pipeline = (char *)track->pipeline,
                    .model = (char *)track->model,
                    .pass = (char *)pass,
                    .metric = INSTRUCTIONS,
                    .before = level,
                    .after = level + scale * delta,
                    .margin = NAN,
                    .total = take_mean(before, 0),
                    .threshold = take_mean(before, 0) *
                                 criteria_threshold(&criteria, track->counters, INSTRUCTIONS),
                    .leads = pass == step->pass};
}

void mean_add_example(const Step *step, GPtrArray *rows)
{
    const Track *best = NULL;
    double most = 0;
    if (!take_at(step->track, step->low, 0) || !take_at(step->track, step->high, 0))
        return;
    FOR_EACH (const Track, track, step->track->counted) {
        Change row = example_row(step, track, step->pass);
        double share = change_share(&row) * (step->size < 0 ? -1 : 1);
        best = share > most ? track : best;
        most = fmax(most, share);
    }
    const char *passes[] = {g_intern_string(TOTAL), step->pass};
    for (guint i = 0; best && i < (*step->pass ? 2U : 1U); i++) {
        Change row = example_row(step, best, passes[i]);
        g_ptr_array_add(rows, change_copy(&row));
    }
}
