#include "reports/views/sums.h"

#include <math.h>

enum {
    PASSES_IN_A_WATERFALL = 8
};

/* A pass with less than this part of the largest bar goes to the rest. */
#define THINNEST_BAR 0.03
/* What rounding may leave over, as a part of the sum. */
#define ROUNDING 1e-8

typedef struct {
    Change *first; /* as it came, for its names */
    double before;
    double after;
    double variance; /* the sum of the squared margins */
    double thresholds;
    guint cases;
    guint signs[SIGN_COUNT];
} Sum;

struct PassSums {
    GHashTable *sums; /* pass -> Sum */
    double total;     /* of the cases, before */
};

static void sum_free(gpointer data)
{
    change_free(((Sum *)data)->first);
    g_free(data);
}

PassSums *pass_sums_new(void)
{
    PassSums sums = {.sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, sum_free)};
    return g_memdup2(&sums, sizeof sums);
}

void pass_sums_free(PassSums *sums)
{
    g_hash_table_unref(sums->sums);
    g_free(sums);
}

void pass_sums_add(PassSums *sums, const GArray *changes)
{
    sums->total += g_array_index(changes, ChangeView, 0).change.total;
    FOR_EACH_VALUE (const ChangeView, view, changes) {
        const Change *change = &view->change;
        Sum *sum = g_hash_table_lookup(sums->sums, change->pass);
        if (!sum) {
            sum = g_memdup2(&(Sum){.first = change_copy(change)}, sizeof(Sum));
            g_hash_table_insert(sums->sums, sum->first->pass, sum);
        }
        sum->before += change->before;
        sum->after += change->after;
        sum->variance += change->margin * change->margin;
        sum->thresholds += change->threshold;
        sum->cases++;
        sum->signs[view->sign]++;
    }
}

/* A sum is not judged itself: it is worse when it went that way and one of its cases is worse,
 * unless others are better and leave less than the thresholds. */
static ChangeView view_of_sum(const PassSums *sums, const Sum *sum)
{
    double delta = sum->after - sum->before;
    guint moved_cases = sum->cases - sum->signs[SIGN_NOISE];
    bool cancels =
        sum->signs[SIGN_WORSE] && sum->signs[SIGN_BETTER] && fabs(delta) < sum->thresholds;
    Change change = *sum->first;
    change.model = sum->cases == 1 ? change.model : NULL;
    change.pipeline = sum->cases == 1 ? change.pipeline : NULL;
    change.before = sum->before;
    change.after = sum->after;
    change.margin = sqrt(sum->variance);
    change.total = sums->total;
    change.threshold = moved_cases && !cancels ? 0 : INFINITY;
    ChangeView view =
        change_view(&change, !cancels && delta != 0 && sum->signs[sign_of(change.metric, delta)]);
    view.weight = cancels ? 1 : view.weight;
    view.cases = sum->cases;
    view.moved_cases = moved_cases;
    return view;
}

bool pass_sums_total(const PassSums *sums, ChangeView *total)
{
    const Sum *sum = g_hash_table_lookup(sums->sums, TOTAL);
    if (sum)
        *total = view_of_sum(sums, sum);
    return sum;
}

GArray *pass_sums_passes(const PassSums *sums)
{
    GArray *views = change_views_new();
    g_autoptr(GList) passes = g_list_sort(g_hash_table_get_keys(sums->sums), (GCompareFunc)strcmp);
    for (const GList *pass = passes; pass; pass = pass->next) {
        ChangeView view = view_of_sum(sums, g_hash_table_lookup(sums->sums, pass->data));
        if (*view.change.pass)
            g_array_append_val(views, view);
    }
    change_views_sort(views);
    return views;
}

/* The heaviest passes that can be seen. */
static GArray *choose_bars(const GArray *passes)
{
    double largest = 0;
    FOR_EACH_VALUE (const ChangeView, pass, passes)
        largest = fmax(largest, fabs(change_delta(&pass->change)));
    GArray *bars = change_views_new();
    guint grown = 0;
    for (guint i = 0; i < MIN(passes->len, PASSES_IN_A_WATERFALL); i++) {
        const ChangeView *pass = &g_array_index(passes, ChangeView, i);
        double delta = change_delta(&pass->change);
        if (fabs(delta) > THINNEST_BAR * largest)
            g_array_insert_vals(bars, delta > 0 ? grown++ : bars->len, pass, 1);
    }
    return bars;
}

Waterfall *waterfall_new(const PassSums *sums)
{
    g_autoptr(GArray) passes = pass_sums_passes(sums);
    g_autoptr(Waterfall) waterfall = g_new0(Waterfall, 1);
    waterfall->passes = choose_bars(passes);
    if (!pass_sums_total(sums, &waterfall->total) || waterfall->passes->len == 0 ||
        !metric_adds_up(waterfall->total.change.metric))
        return NULL;
    double rest = change_delta(&waterfall->total.change);
    FOR_EACH_VALUE (const ChangeView, pass, waterfall->passes)
        rest -= change_delta(&pass->change);
    waterfall->rest = fabs(rest) > ROUNDING * sums->total ? rest : 0;
    waterfall->has_moved = g_array_index(passes, ChangeView, 0).moved_cases > 0;
    return g_steal_pointer(&waterfall);
}

void waterfall_free(Waterfall *waterfall)
{
    g_array_unref(waterfall->passes);
    g_free(waterfall);
}
