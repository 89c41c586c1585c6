#include "reports/judge/line.h"

#include "schema/base/each.h"
#include "schema/metric.h"

static Track *track_new(const char *pipeline, const char *model)
{
    Track track = {.pipeline = pipeline,
                   .model = model,
                   .rows = g_ptr_array_new_with_free_func((GDestroyNotify)rows_free),
                   .points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free),
                   .told = g_ptr_array_new()};
    track.first = track.last = track.start = track.next = track.baseline = NOWHERE;
    return g_memdup2(&track, sizeof track);
}

static void track_free(gpointer data)
{
    Track *track = data;
    g_ptr_array_unref(track->rows);
    g_ptr_array_unref(track->points);
    g_ptr_array_unref(track->told);
    g_free(track->trouble);
    if (track->kind != TRACK_CASE) {
        g_hash_table_unref(track->thresholds);
        g_ptr_array_unref(track->cases);
        g_ptr_array_unref(track->counted);
    }
    g_free(track);
}

static void artifact_free(gpointer data)
{
    g_free(((Artifact *)data)->digest);
    g_free(data);
}

Line *line_new(FindingOrigin origin, Branch *branch)
{
    Line line = {.origin = origin,
                 .branch = branch,
                 .inner = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .adds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                 .head = branch_tip(branch),
                 .floor = NOWHERE,
                 .builds = track_new("", ""),
                 .tracks = g_ptr_array_new_with_free_func(track_free),
                 .means = g_ptr_array_new_with_free_func(track_free),
                 .told = told_list_new(),
                 .lost = g_ptr_array_new(),
                 .decisions = g_ptr_array_new_with_free_func((GDestroyNotify)decision_free),
                 .artifacts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, artifact_free),
                 .may_bisect = true};
    return g_memdup2(&line, sizeof line);
}

void line_free(Line *line)
{
    g_hash_table_unref(line->inner);
    g_hash_table_unref(line->adds);
    track_free(line->builds);
    g_ptr_array_unref(line->tracks);
    g_ptr_array_unref(line->means);
    g_clear_pointer(&line->configured, g_hash_table_unref);
    g_ptr_array_unref(line->told);
    g_ptr_array_unref(line->lost);
    g_ptr_array_unref(line->decisions);
    g_hash_table_unref(line->artifacts);
    branch_free(line->branch);
    g_free(line);
}

Track *line_add_track(Line *line, const char *pipeline, const char *model)
{
    g_ptr_array_add(line->tracks, track_new(pipeline, model));
    return line->tracks->pdata[line->tracks->len - 1];
}

Track *line_add_mean(Line *line, const char *pipeline, const char *model, TrackKind kind)
{
    Track *mean = track_new(pipeline, model);
    mean->kind = kind;
    mean->thresholds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    mean->cases = g_ptr_array_new();
    mean->counted = g_ptr_array_new();
    g_ptr_array_add(line->means, mean);
    return mean;
}

#define MACHINE_KEY(item)                                                                          \
    ((SeriesKey){.pipeline = (item)->pipeline, .model = (item)->model, .machine = (item)->machine})

void line_set_told(Line *line, GPtrArray *told)
{
    g_autoptr(GHashTable) by_case = series_table_new(NULL);
    series_table_put(by_case, MACHINE_KEY(line->builds), line->builds);
    FOR_EACH (Track, track, line->tracks)
        series_table_put(by_case, MACHINE_KEY(track), track);
    FOR_EACH (Track, mean, line->means)
        series_table_put(by_case, MACHINE_KEY(mean), mean);
    FOR_EACH (Told, one, told) {
        told_place(one, line->branch);
        FOR_EACH (ToldStep, step, one->steps) {
            Track *track = series_table_get(by_case, MACHINE_KEY(step));
            if (track && (step->high != NOWHERE || !one->is_foreign || one->is_watched))
                g_ptr_array_add(track->told, step);
            if (one->is_watched && !step->fixed_at && !line_is_configured(line, step))
                g_ptr_array_add(line->lost, step);
        }
    }
    g_ptr_array_extend_and_steal(line->told, told);
}

void line_set_artifact(Line *line, int position, const char *digest, gint64 job)
{
    g_hash_table_insert(line->artifacts, (gpointer)branch_hash(line->branch, position),
                        g_memdup2(&(Artifact){g_strdup(digest), job}, sizeof(Artifact)));
}

const Artifact *line_artifact(const Line *line, int position)
{
    return g_hash_table_lookup(line->artifacts, branch_hash(line->branch, position));
}

bool line_has_twins(const Line *line, int low, int high)
{
    const Artifact *before = line_artifact(line, low);
    const Artifact *after = line_artifact(line, high);
    return before && after && before->digest && g_strcmp0(before->digest, after->digest) == 0;
}

const char *line_build_failure(const Line *line, int position)
{
    const Point *point = track_find(line->builds, position);
    return point && point->own.finished == 0 ? runs_sightings(&point->own, CRASH).message : NULL;
}

bool line_is_configured(const Line *line, const ToldStep *step)
{
    SeriesKey key = {step->pipeline, .model = model_is_mean(step->model) ? MEAN : step->model};
    return !line->configured || !*step->pipeline || series_table_has(line->configured, key);
}

const Patch *line_patch(const Line *line, int low, int high)
{
    return line->commits.patch
               ? line->commits.patch(line->commits.data, branch_hash(line->branch, low),
                                     branch_hash(line->branch, high))
               : NULL;
}

int line_outer(const Line *line, int position, int direction)
{
    while (g_hash_table_size(line->inner) > 0 && position != NOWHERE &&
           (!branch_hash(line->branch, position) ||
            g_hash_table_contains(line->inner, branch_hash(line->branch, position))))
        position += direction;
    return position;
}

bool track_is_new(const Track *track)
{
    return track->last == NOWHERE && *track->pipeline;
}

const Rows *track_find_rows(const Track *track, const char *metric)
{
    FOR_EACH (const Rows, rows, track->rows)
        if (g_str_equal(rows->metric, metric))
            return rows;
    return NULL;
}

Rows *track_rows(Track *track, const char *metric)
{
    if (!track_find_rows(track, metric))
        g_ptr_array_add(track->rows, rows_new(metric));
    return (Rows *)track_find_rows(track, metric);
}

static guint points_before(const Track *track, int position)
{
    guint low = 0;
    for (guint high = track->points->len; low < high;) {
        guint middle = (low + high) / 2;
        if (((const Point *)track->points->pdata[middle])->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Point *track_find(const Track *track, int position)
{
    guint at = points_before(track, position);
    const Point *point = at < track->points->len ? track->points->pdata[at] : NULL;
    return point && point->position == position ? point : NULL;
}

Point *track_point(Track *track, int position)
{
    if (!track_find(track, position))
        g_ptr_array_insert(track->points, (gint)points_before(track, position),
                           point_new(position));
    return (Point *)track_find(track, position);
}

void track_add_figures(Track *track, Point *point, const CaseResult *result, Sitting sitting)
{
    FOR_EACH (const Series, series, result->series)
        if (!*series->pass)
            track_rows(track, series->metric);
    if (track->is_family)
        track_rows(track, GROWTH);
    FOR_EACH (Rows, rows, track->rows) {
        Take *take = take_new(rows, result, sitting);
        if (take)
            point_add_take(point, take);
    }
}

bool track_has_tried(const Line *line, const Track *track, int position)
{
    const Point *point = track_find(track, position);
    return (point && point->is_tried) || !branch_hash(line->branch, position) ||
           line_build_failure(line, position);
}
