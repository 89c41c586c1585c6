#include "schema/store/histories.h"

#include "schema/base/each.h"
#include "schema/store/figures.h"
#include "schema/store/inputs.h"
#include "schema/store/query.h"

#include <math.h>

#define NEARBY_TERMS 4

int point_compare(const void *left, const void *right)
{
    return ((const HistoryPoint *)left)->position - ((const HistoryPoint *)right)->position;
}

static void history_free(gpointer data)
{
    SeriesHistory *history = data;
    if (!history)
        return;
    g_free(history->pipeline);
    g_free(history->model);
    g_free(history->pass);
    g_free(history->metric);
    g_free(history->counters);
    g_free(history->machine);
    g_array_unref(history->points);
    g_clear_pointer(&history->texts, g_ptr_array_unref);
    g_free(history);
}

GPtrArray *histories_new(void)
{
    return g_ptr_array_new_with_free_func(history_free);
}

static GPtrArray *read_series(Store *store, sqlite3_stmt *row)
{
    GPtrArray *histories = histories_new();
    while (query_next(store, row)) {
        SeriesHistory history = {.pipeline = column_copy(row, 0),
                                 .model = column_copy(row, 1),
                                 .pass = column_copy(row, 2),
                                 .metric = column_copy(row, 3),
                                 .counters = column_copy(row, 4),
                                 .machine = column_copy(row, 5),
                                 .points = g_array_new(FALSE, FALSE, sizeof(HistoryPoint)),
                                 .track = sqlite3_column_int64(row, 6),
                                 .slot = sqlite3_column_int(row, 7),
                                 .definition_number = sqlite3_column_int(row, 8)};
        g_ptr_array_add(histories, g_memdup2(&history, sizeof history));
    }
    return histories;
}

GPtrArray *store_series(Store *store, const SeriesFilter *filter, Page page)
{
    const char *name = filter->pass ? "series_of_pass" : "series_of_any_pass";
    return read_series(store, query_rows(store, name, "ssssnn", filter->pipeline, filter->model,
                                         filter->pass, filter->metric, page.limit, page.offset));
}

GPtrArray *store_track_series(Store *store, gint64 track)
{
    return read_series(store, query_rows(store, "series_of_track", "i", track));
}

/* Results whose inputs do not clash with those of the first are of its kind. */
typedef struct {
    int toolchain;
    gint64 inputs;
    guint kind; /* the index of that first one */
} MetTerms;

/* The wanted series of one track. */
typedef struct {
    gint64 id;
    SeriesHistory **series; /* by rising slot */
    guint count;
    guint revisions; /* that gave it points so far */
    int position;    /* of the last of these */
    GArray *terms;   /* MetTerms, as they were met */
} Track;

/* Goes through the runs from the newest back, since a run's results lie together on disk. */
typedef struct {
    Store *store;
    GArray *tracks;        /* Track, by rising id */
    guint unfilled;        /* tracks that want more revisions */
    guint wanted;          /* revisions for each */
    HistoryPoint revision; /* at hand */
    Figures figures;
} Walk;

static int by_track_and_slot(gconstpointer left, gconstpointer right)
{
    const SeriesHistory *a = *(SeriesHistory *const *)left;
    const SeriesHistory *b = *(SeriesHistory *const *)right;
    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static void track_clear(gpointer data)
{
    g_clear_pointer(&((Track *)data)->terms, g_array_unref);
}

static GArray *group_by_track(GPtrArray *sorted)
{
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    g_array_set_clear_func(tracks, track_clear);
    SeriesHistory **series = (SeriesHistory **)sorted->pdata;
    for (guint i = 0; i < sorted->len; i++) {
        Track track = {.id = series[i]->track, .series = series + i, .position = -1};
        if (i == 0 || series[i - 1]->track != track.id)
            g_array_append_val(tracks, track);
        g_array_index(tracks, Track, tracks->len - 1).count++;
    }
    return tracks;
}

static HistoryPoint *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, HistoryPoint, index);
}

/* Among the points of one revision, which start at `first`; or NULL. */
static const HistoryPoint *find_toolchain(const GArray *points, guint first, int toolchain)
{
    for (guint i = first;
         i < points->len && point_at(points, i)->position == point_at(points, first)->position; i++)
        if (point_at(points, i)->toolchain == toolchain)
            return point_at(points, i);
    return NULL;
}

static bool is_known(const GArray *points, const HistoryPoint *point)
{
    for (guint i = points->len; i > 0 && point_at(points, i - 1)->position == point->position; i--)
        if (point_at(points, i - 1)->toolchain == point->toolchain)
            return true;
    return false;
}

static int kind_of_terms(Store *store, Track *track, int toolchain, gint64 inputs)
{
    if (!track->terms)
        track->terms = g_array_new(FALSE, FALSE, sizeof(MetTerms));
    const MetTerms *met = (const MetTerms *)track->terms->data;
    guint count = track->terms->len;
    for (guint i = count; i-- > 0;)
        if (met[i].toolchain == toolchain && met[i].inputs == inputs)
            return (int)met[i].kind;
    MetTerms terms = {toolchain, inputs, count};
    /* Only the kinds met last can be those of a neighbouring revision. */
    for (guint i = count; i-- > count - MIN(count, NEARBY_TERMS) && terms.kind == count;)
        if (met[i].toolchain == toolchain &&
            !store_input_lists_clash(store, met[met[i].kind].inputs, inputs))
            terms.kind = met[i].kind;
    g_array_append_val(track->terms, terms);
    return (int)terms.kind;
}

/* A series that the revision's latest result lacks takes its point from an earlier one. */
static void add_points(Walk *walk, Track *track, sqlite3_stmt *row)
{
    HistoryPoint point = walk->revision;
    bool is_latest = track->position != point.position;
    if (is_latest && track->revisions == walk->wanted)
        return;
    track->position = point.position;
    track->revisions += is_latest;
    walk->unfilled -= is_latest && track->revisions == walk->wanted;
    point.toolchain =
        kind_of_terms(walk->store, track, sqlite3_column_int(row, 2), sqlite3_column_int64(row, 3));
    figures_read(&walk->figures, column_text(row, 1), track->series[track->count - 1]->slot + 1);
    for (guint i = 0; i < track->count; i++) {
        GArray *points = track->series[i]->points;
        Samples samples = figures_at(&walk->figures, track->series[i]->slot);
        if (samples.count == 0 || is_known(points, &point))
            continue;
        point.value = samples_mean(samples);
        point.repeats = (int)samples.count;
        g_array_append_val(points, point);
    }
}

/* Tracks with consecutive ids, as a pipeline's mostly are, take one search together. */
static void read_run(Walk *walk, gint64 run)
{
    Track *end = (Track *)walk->tracks->data + walk->tracks->len;
    for (Track *first = (Track *)walk->tracks->data, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && last[1].id == last->id + 1;)
            last++;
        sqlite3_stmt *row = query_rows(walk->store, "run_figures", "iii", run, first->id, last->id);
        while (query_next(walk->store, row))
            add_points(walk, first + (sqlite3_column_int64(row, 0) - first->id), row);
    }
}

static char *keep_text(GPtrArray *texts, sqlite3_stmt *row, int column)
{
    g_ptr_array_add(texts, column_copy(row, column));
    return texts->pdata[texts->len - 1];
}

static void start_toolchain(HistoryPoint *point, const HistoryPoint *former)
{
    point->starts_toolchain = true;
    point->former_value = former ? former->value : NAN;
    point->former_repeats = former ? former->repeats : 0;
}

/* Leaves one point for each revision, by following the newest toolchain as far back as it reaches.
 * The points are still newest first. */
static void follow_toolchains(GArray *points)
{
    guint same = 0;
    while (same < points->len &&
           point_at(points, same)->toolchain == point_at(points, 0)->toolchain)
        same++;
    if (same == points->len)
        return;
    g_autoptr(GArray) all = g_array_copy(points);
    g_array_set_size(points, 1);
    guint newer = 0; /* where the points of the revision that was kept last start */
    for (guint i = 1; i < all->len; i++) {
        HistoryPoint *kept = point_at(points, points->len - 1);
        if (point_at(all, i)->position == kept->position)
            continue;
        const HistoryPoint *next = find_toolchain(all, i, kept->toolchain);
        if (!next)
            start_toolchain(kept, find_toolchain(all, newer, point_at(all, i)->toolchain));
        g_array_append_vals(points, next ? next : point_at(all, i), 1);
        newer = i;
    }
    HistoryPoint *oldest = point_at(points, points->len - 1);
    if (point_at(all, all->len - 1)->toolchain != oldest->toolchain)
        start_toolchain(oldest, point_at(all, all->len - 1));
}

static void reverse(GArray *points)
{
    HistoryPoint *point = (HistoryPoint *)points->data;
    for (guint i = 0; i < points->len / 2; i++) {
        HistoryPoint swapped = point[i];
        point[i] = point[points->len - 1 - i];
        point[points->len - 1 - i] = swapped;
    }
}

void store_read_points(Store *store, GPtrArray *histories, bool imported_only, guint last)
{
    if (histories->len == 0)
        return;
    g_autoptr(GPtrArray) sorted = list_borrow(histories);
    g_ptr_array_sort(sorted, by_track_and_slot);
    g_autoptr(GArray) tracks = group_by_track(sorted);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Walk walk = {store, tracks, tracks->len, last, .revision.position = -1};
    sqlite3_stmt *row = query_rows(store, "runs_newest_first", "n", imported_only);
    while (query_next(store, row)) {
        int position = sqlite3_column_int(row, 1);
        if (position != walk.revision.position && walk.unfilled == 0)
            break;
        if (position != walk.revision.position)
            walk.revision = (HistoryPoint){.hash = keep_text(texts, row, 2),
                                           .subject = keep_text(texts, row, 3),
                                           .committed = sqlite3_column_int64(row, 4),
                                           .position = position};
        read_run(&walk, sqlite3_column_int64(row, 0));
    }
    sqlite3_reset(row);
    figures_clear(&walk.figures);
    FOR_EACH (SeriesHistory, history, histories) {
        follow_toolchains(history->points);
        reverse(history->points);
        history->texts = g_ptr_array_ref(texts);
    }
}

GPtrArray *store_histories(Store *store, const SeriesFilter *filter, bool imported_only, Page page)
{
    GPtrArray *histories = store_series(store, filter, page);
    store_read_points(store, histories, imported_only, EVERY_REVISION);
    return histories;
}
