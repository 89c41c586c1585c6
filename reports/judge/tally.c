#include "reports/judge/tally.h"

#include "reports/judge/pair.h"
#include "reports/judge/statistics.h"
#include "schema/base/each.h"

#include <math.h>

/* The sums are of the logarithms of the cases' ratios. */
typedef struct {
    Mean *mean;
    double sum;
    double squares;
    double noise; /* the variance of `sum`, as far as repeats have shown it */
} Tally;

static void add_pair(GHashTable *tallies, const Pair *pair, Verdict *verdict)
{
    double before = take_mean(pair->before, 0);
    double after = take_mean(pair->after, 0);
    double least = MEAN_PART * pair_threshold(pair);
    if (least <= 0 || before <= 0 || after <= 0)
        return;
    SeriesKey key = {pair->track->pipeline, .metric = pair->rows->metric};
    Tally *tally = series_table_get(tallies, key);
    if (!tally) {
        series_table_put(tallies, key, tally = g_new0(Tally, 1));
        tally->mean = verdict_add_mean(verdict, key.pipeline, key.metric);
    }
    double change = log(after / before);
    tally->sum += change;
    tally->squares += change * change;
    tally->noise += pow(pair_error(pair) / before, 2);
    tally->mean->cases++;
    tally->mean->worse += after - before >= least;
    tally->mean->better += before - after >= least;
}

/* How the cases scatter holds their noise too, but one case has no scatter. */
static void conclude(G_GNUC_UNUSED gpointer key, gpointer data, G_GNUC_UNUSED gpointer nothing)
{
    const Tally *tally = data;
    Mean *mean = tally->mean;
    double count = mean->cases;
    double centre = tally->sum / count;
    double margin = MARGIN_ERRORS * sqrt(tally->noise) / count;
    if (count > 1)
        margin =
            fmax(margin, statistics_critical_t(INTERVAL_ALPHA, (int)count - 1) *
                             sqrt(fmax(tally->squares / count - centre * centre, 0) / (count - 1)));
    mean->change = expm1(centre);
    mean->low = expm1(centre - margin);
    mean->high = expm1(centre + margin);
}

void tally_means(const GPtrArray *books, Verdict *verdict)
{
    g_autoptr(GHashTable) tallies = series_table_new(g_free);
    FOR_EACH (const Books, own, books) {
        Track *track = own->track;
        const Point *start = track_find(track, track->start);
        const Point *head = track_find(track, own->line->head);
        if (track->kind != TRACK_CASE || own->trouble || start == head ||
            !books_has_cost(own, start) || !books_has_cost(own, head))
            continue;
        FOR_EACH (const Rows, rows, track->rows) {
            if (!point_level(start, rows) || !point_level(head, rows))
                continue;
            Pair pair = pair_of(own->line, track, rows, start, head);
            add_pair(tallies, &pair, verdict);
        }
    }
    g_hash_table_foreach(tallies, conclude, NULL);
    verdict_sort_means(verdict);
}
