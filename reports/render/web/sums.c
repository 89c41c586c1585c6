#include "reports/render/web/sums.h"

#include "reports/render/web/changes.h"
#include "reports/render/web/listing.h"
#include "schema/each.h"
#include "schema/result.h"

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
    guint slower;
    guint faster;
    guint beyond_noise;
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

void pass_sums_add(PassSums *sums, const GPtrArray *changes)
{
    sums->total += ((const Change *)changes->pdata[0])->total;
    FOR_EACH (const Change, row, changes) {
        Sum *sum = g_hash_table_lookup(sums->sums, row->pass);
        if (!sum) {
            sum = g_memdup2(&(Sum){.first = change_copy(row)}, sizeof(Sum));
            g_hash_table_insert(sums->sums, sum->first->pass, sum);
        }
        sum->before += row->before;
        sum->after += row->after;
        sum->variance += row->margin * row->margin;
        sum->thresholds += row->threshold;
        sum->cases++;
        sum->slower += row->direction == DIRECTION_SLOWER;
        sum->faster += row->direction == DIRECTION_FASTER;
        sum->beyond_noise += !changes_is_noise(row);
    }
}

/* A sum is not judged itself: it is slower when it grew and one of its cases is slower,
 * unless others are faster and leave less than the thresholds. */
static json_t *sum_to_json(const PassSums *sums, const Sum *sum)
{
    bool cancels = sum->slower && sum->faster && fabs(sum->after - sum->before) < sum->thresholds;
    Change row = *sum->first;
    row.model = sum->cases == 1 ? row.model : NULL;
    row.pipeline = sum->cases == 1 ? row.pipeline : NULL;
    row.before = sum->before;
    row.after = sum->after;
    row.margin = sqrt(sum->variance);
    row.total = sums->total;
    row.threshold = sum->beyond_noise && !cancels ? 0 : INFINITY;
    row.direction = cancels                                   ? DIRECTION_SAME
                    : sum->after > sum->before && sum->slower ? DIRECTION_SLOWER
                    : sum->after < sum->before && sum->faster ? DIRECTION_FASTER
                                                              : DIRECTION_UNDECIDED;
    json_t *json = changes_row(&row);
    if (cancels)
        json_object_set_new(json, "weight", json_real(1));
    json_object_update_new(json, json_pack("{so si si sb}", "name", json_text(row.pass), "cases",
                                           sum->cases, "moved_cases", sum->beyond_noise, "moved",
                                           sum->beyond_noise > 0));
    return json;
}

json_t *pass_sums_total(const PassSums *sums)
{
    const Sum *total = g_hash_table_lookup(sums->sums, TOTAL);
    return total ? sum_to_json(sums, total) : json_null();
}

json_t *pass_sums_rows(const PassSums *sums)
{
    json_t *rows = json_array();
    g_autoptr(GList) passes = g_list_sort(g_hash_table_get_keys(sums->sums), (GCompareFunc)strcmp);
    for (const GList *pass = passes; pass; pass = pass->next)
        if (*(const char *)pass->data)
            json_array_append_new(rows,
                                  sum_to_json(sums, g_hash_table_lookup(sums->sums, pass->data)));
    listing_sort(rows);
    return rows;
}

static double delta_of(const json_t *row)
{
    return json_number_value(json_object_get(row, "delta"));
}

/* The heaviest passes that can be seen: those that grew, then those that shrank. */
static json_t *choose_bars(const json_t *passes)
{
    double largest = 0;
    size_t i;
    json_t *row;
    json_array_foreach (passes, i, row)
        largest = fmax(largest, fabs(delta_of(row)));
    json_t *grown = json_array();
    g_autoptr(json_t) shrunk = json_array();
    json_array_foreach (passes, i, row)
        if (i < PASSES_IN_A_WATERFALL && fabs(delta_of(row)) > THINNEST_BAR * largest)
            json_array_append(delta_of(row) > 0 ? grown : shrunk, row);
    json_array_extend(grown, shrunk);
    return grown;
}

static void place_bar(json_t *row, double start, double lowest, double extent)
{
    double left = fmin(start, start + delta_of(row));
    json_object_set_new(row, "bar",
                        json_pack("{sf sf sf}", "x", 100 * (left - lowest) / extent, "width",
                                  100 * fabs(delta_of(row)) / extent, "zero",
                                  100 * -lowest / extent));
}

json_t *pass_sums_waterfall(const PassSums *sums)
{
    g_autoptr(json_t) total = pass_sums_total(sums);
    g_autoptr(json_t) passes = pass_sums_rows(sums);
    g_autoptr(json_t) bars = choose_bars(passes);
    if (json_is_null(total) || json_array_size(bars) == 0 ||
        !changes_add_up(json_get_text(total, "metric")))
        return json_null();
    double level = 0;
    double lowest = fmin(0, delta_of(total));
    double highest = fmax(0, delta_of(total));
    size_t i;
    json_t *row;
    json_array_foreach (bars, i, row) {
        level += delta_of(row);
        lowest = fmin(lowest, level);
        highest = fmax(highest, level);
    }
    double left_over = delta_of(total) - level;
    bool has_rest = fabs(left_over) > ROUNDING * sums->total;
    g_autoptr(json_t) rest = json_pack("{so so ss}", "delta", json_figure(left_over), "share",
                                       json_figure(left_over / sums->total), "verdict", "noise");
    level = 0;
    json_array_foreach (bars, i, row) {
        place_bar(row, level, lowest, highest - lowest);
        level += delta_of(row);
    }
    place_bar(rest, level, lowest, highest - lowest);
    place_bar(total, 0, lowest, highest - lowest);
    return json_pack("{sO sO? sO sO}", "passes", bars, "rest", has_rest ? rest : NULL, "total",
                     total, "moved", json_object_get(json_array_get(passes, 0), "moved"));
}
