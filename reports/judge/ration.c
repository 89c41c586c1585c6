#include "reports/judge/ration.h"

#include "schema/base/each.h"

enum {
    /* For each pipeline and range. A place takes about as long as two cases do. */
    FEWEST_PLACES = 3,
    CASES_FOR_A_PLACE = 50,
};

typedef struct {
    const Track *track;
    Doubt *doubt;
    guint rank;       /* among those with the same pass and metric, the strongest first */
    double agreement; /* the sum of their suspicions */
    bool stands_out;
} Suspect;

static bool is_same_row(const Suspect *a, const Suspect *b)
{
    return a->doubt->aspect == b->doubt->aspect && a->doubt->pass == b->doubt->pass;
}

/* One stands out if it would be strong even without what a quarter of all cases show. */
static void rank(GArray *suspects, guint cases)
{
    FOR_EACH_VALUE (Suspect, one, suspects) {
        guint near = 0;
        FOR_EACH_VALUE (const Suspect, other, suspects) {
            if (!is_same_row(one, other))
                continue;
            one->agreement += other->doubt->suspicion;
            one->rank += other->doubt->suspicion > one->doubt->suspicion ||
                         (other->doubt->suspicion == one->doubt->suspicion && other < one);
            near += other != one && other->doubt->suspicion > one->doubt->suspicion - 1;
        }
        one->stands_out = one->doubt->suspicion >= 1 && 4 * near < cases;
    }
}

static int most_deserving_first(gconstpointer left, gconstpointer right)
{
    const Suspect *a = left;
    const Suspect *b = right;
    return a->rank != b->rank ? (int)a->rank - (int)b->rank
                              : (a->agreement < b->agreement) - (a->agreement > b->agreement);
}

static bool took_turns(const Books *books, const Want *range)
{
    const Point *point = track_find(books->track, range->high);
    if (point)
        FOR_EACH (const Take, take, point->takes)
            if (take->sitting.id == books->line->sitting && take->sitting.partner == range->low)
                return true;
    return false;
}

static bool has_stall(const Books *books, const Want *range)
{
    FOR_EACH (const Step, step, books->steps)
        if (kind_moves_cost(step->kind) && ((const Change *)step->rows->pdata[0])->is_stall &&
            step_overlaps(step, range->low, range->high))
            return true;
    return false;
}

/* Puts each doubt about the range into one of the two sets. The places are given once. */
static void give_places(const GPtrArray *cases, Want range, GHashTable *kept, GHashTable *dropped)
{
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(Suspect));
    bool are_given = false;
    bool is_confirmed = false;
    FOR_EACH (const Books, books, cases) {
        are_given |= took_turns(books, &range);
        is_confirmed |= has_stall(books, &range);
        FOR_EACH_VALUE (Doubt, doubt, books->doubts)
            if (doubt->suspicion > 0 && doubt->want.low == range.low &&
                doubt->want.high == range.high)
                g_array_append_vals(suspects, &(Suspect){books->track, .doubt = doubt}, 1);
    }
    if (!are_given)
        rank(suspects, cases->len);
    g_array_sort(suspects, most_deserving_first);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    guint places = are_given ? 0 : FEWEST_PLACES + cases->len / CASES_FOR_A_PLACE;
    FOR_EACH_VALUE (const Suspect, one, suspects) {
        bool has_place = g_hash_table_size(placed) < places;
        if (has_place)
            g_hash_table_add(placed, (gpointer)one->track);
        g_hash_table_add(has_place || one->stands_out || is_confirmed ? kept : dropped, one->doubt);
    }
}

void ration_stalls(const GPtrArray *all)
{
    g_autoptr(GHashTable) by_pipeline = series_table_of_lists();
    FOR_EACH (Books, books, all)
        if (books->track->kind == TRACK_CASE && books->track != books->line->builds)
            g_ptr_array_add(
                series_table_list(by_pipeline, (SeriesKey){.pipeline = books->track->pipeline}),
                books);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Books, books, all) {
        SeriesKey key = {.pipeline = books->track->pipeline};
        FOR_EACH_VALUE (const Doubt, doubt, books->doubts)
            if (doubt->suspicion > 0 && !g_hash_table_contains(kept, doubt) &&
                !g_hash_table_contains(dropped, doubt))
                give_places(series_table_list(by_pipeline, key), doubt->want, kept, dropped);
    }
    FOR_EACH (const Books, books, all)
        for (guint i = books->doubts->len; i-- > 0;)
            if (g_hash_table_contains(dropped, &g_array_index(books->doubts, Doubt, i)))
                g_array_remove_index(books->doubts, i);
}
