/* Feeds the new figures to each series' watch, and has the series searched that it calls due. */
#include "daemon/imports/shifts.h"
#include "reports/judge/detector.h"
#include "schema/base/each.h"
#include "schema/metric.h"

enum {
    SEARCHED_POINTS = 300, /* before the new ones: the most that the detector weighs on one side */
    LATE_RUNS = 100,       /* results from parallel jobs overtake each other by no more than this */
    BATCH_SERIES = 500,    /* whose points are in memory together */
};

typedef struct {
    gint64 id;
    GArray *watches; /* Watch, by slot */
    int place;       /* of the latest revision that they have seen */
    guint new_points;
    bool needs_all;    /* the watches are lost, or history was filled in far behind them */
    bool is_filled_in; /* a result has come after a later one, which the watches cannot weigh */
} Watched;

typedef struct {
    Imports *imports;
    GHashTable *by_id;
    GPtrArray *tracks; /* Watched, in order of first appearance */
    int place;         /* of the run at hand */
} Following;

static void track_free(gpointer data)
{
    Watched *track = data;
    g_array_unref(track->watches);
    g_free(track);
}

static Watched *follow(Following *following, gint64 id)
{
    Watched *track = g_hash_table_lookup(following->by_id, &id);
    if (track)
        return track;
    g_autofree char *hash = NULL;
    g_autoptr(GBytes) state = store_watch(following->imports->store, id, &hash);
    track = g_new(Watched, 1);
    *track =
        (Watched){id, g_array_new(FALSE, TRUE, sizeof(Watch)),
                  branch_position(following->imports->line->branch, hash), .needs_all = !state};
    if (state)
        g_array_append_vals(track->watches, g_bytes_get_data(state, NULL),
                            g_bytes_get_size(state) / sizeof(Watch));
    g_hash_table_insert(following->by_id, &track->id, track);
    g_ptr_array_add(following->tracks, track);
    return track;
}

static Watch *watch_of(Watched *track, guint slot)
{
    if (slot >= track->watches->len)
        g_array_set_size(track->watches, slot + 1);
    return &g_array_index(track->watches, Watch, slot);
}

static void feed(gint64 id, const Figures *figures, gpointer data)
{
    Following *following = data;
    Watched *track = follow(following, id);
    track->needs_all |= following->place + LATE_RUNS < track->place;
    track->is_filled_in |= following->place <= track->place;
    track->place = MAX(track->place, following->place);
    track->new_points++;
    for (guint slot = figures->slots; slot-- > 0;) {
        Samples samples = figures_at(figures, slot);
        if (samples.count > 0)
            watch_add(watch_of(track, slot), samples_mean(samples));
    }
}

static bool is_due(Watched *track, guint slot)
{
    return track->needs_all || track->is_filled_in || watch_of(track, slot)->is_due;
}

static bool is_count_of_total(const SeriesHistory *series)
{
    return !*series->pass && g_str_equal(series->metric, INSTRUCTIONS);
}

/* A change in time may have joined one in instructions, which a search can move or take back. */
static void make_times_due(Watched *track, const GPtrArray *all)
{
    FOR_EACH (const SeriesHistory, count, all)
        if (is_count_of_total(count) && is_due(track, count->slot))
            FOR_EACH (const SeriesHistory, series, all)
                watch_of(track, series->slot)->is_due |= !metric_find(series->metric)->is_steady;
}

/* Adds the track's due series to `batch`, and its totals, which weigh them. */
static void add_due_series(Store *store, Watched *track, GPtrArray *batch)
{
    bool any_due = false;
    for (guint slot = 0; slot < track->watches->len; slot++)
        any_due |= is_due(track, slot);
    if (!any_due)
        return;
    g_autoptr(GPtrArray) all = store_track_series(store, track->id);
    make_times_due(track, all);
    for (guint i = 0; i < all->len; i++) {
        const SeriesHistory *series = all->pdata[i];
        if (!*series->pass || is_due(track, series->slot))
            g_ptr_array_add(batch, g_steal_pointer(&all->pdata[i]));
    }
}

/* Of the pass at `place`, which goes before it; or NULL. */
static const SeriesHistory *find_total(const GPtrArray *batch, guint place)
{
    const SeriesHistory *series = batch->pdata[place];
    for (guint i = place; *series->pass && i < batch->len; i++) {
        const SeriesHistory *total = batch->pdata[i];
        if (total->track != series->track)
            break;
        if (!*total->pass && g_str_equal(total->metric, series->metric))
            return total;
    }
    return NULL;
}

static int compare_turns(gconstpointer left, gconstpointer right)
{
    const SeriesHistory *a = *(SeriesHistory *const *)left;
    const SeriesHistory *b = *(SeriesHistory *const *)right;
    return a->track != b->track
               ? (a->track > b->track) - (a->track < b->track)
               : detector_turn(a->pass, a->metric) - detector_turn(b->pass, b->metric);
}

static void search_batch(const Following *following, GPtrArray *batch, guint last)
{
    store_read_points(following->imports->store, batch, true, last);
    g_ptr_array_sort(batch, compare_turns);
    Watched *track = NULL;
    g_autoptr(GArray) known = NULL;
    for (guint i = 0; i < batch->len; i++) {
        const SeriesHistory *series = batch->pdata[i];
        if (!track || track->id != series->track) {
            track = g_hash_table_lookup(following->by_id, &series->track);
            g_clear_pointer(&known, g_array_unref);
            known = shifts_told(following->imports, series);
        }
        if (is_due(track, series->slot))
            shifts_search(following->imports, series, find_total(batch, i),
                          series->points->len == last, known, watch_of(track, series->slot));
    }
    g_ptr_array_set_size(batch, 0);
}

static void search_tracks(const Following *following, bool need_all)
{
    g_autoptr(GPtrArray) batch = histories_new();
    guint last = need_all ? EVERY_REVISION : 0;
    FOR_EACH (Watched, track, following->tracks) {
        if (track->needs_all != need_all)
            continue;
        last =
            MAX(last, SEARCHED_POINTS + track->new_points + (track->is_filled_in ? LATE_RUNS : 0));
        add_due_series(following->imports->store, track, batch);
        if (batch->len >= BATCH_SERIES)
            search_batch(following, batch, last);
    }
    search_batch(following, batch, last);
}

void imports_find_costs(Imports *imports)
{
    const Branch *branch = imports->line->branch;
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(track_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    Following following = {imports, by_id, tracks, 0};
    FOR_EACH (const ImportedRun, run, imports->runs) {
        following.place = branch_position(branch, run->hash);
        if (imports_document(imports, run))
            store_visit_figures(imports->store, run->id, feed, &following);
    }
    search_tracks(&following, true);
    search_tracks(&following, false);
    FOR_EACH (const Watched, track, tracks) {
        g_autoptr(GBytes) state =
            g_bytes_new_static(track->watches->data, track->watches->len * sizeof(Watch));
        store_set_watch(imports->store, track->id, branch_hash(branch, track->place), state);
    }
}
