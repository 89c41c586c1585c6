#include "reports/judge/point.h"

#include "schema/base/each.h"
#include "schema/metric.h"

Rows *rows_new(const char *metric)
{
    Rows rows = {g_intern_string(metric), g_ptr_array_new(),
                 g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(rows.passes, (gpointer)g_intern_string(TOTAL));
    return g_memdup2(&rows, sizeof rows);
}

void rows_free(Rows *rows)
{
    g_ptr_array_unref(rows->passes);
    g_hash_table_unref(rows->places);
    g_free(rows);
}

guint rows_find(const Rows *rows, const char *pass)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(rows->places, pass));
}

guint rows_place(Rows *rows, const char *pass)
{
    guint row = rows_find(rows, pass);
    if (row || !*pass)
        return row;
    gpointer name = (gpointer)g_intern_string(pass);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    g_hash_table_insert(rows->places, name, GUINT_TO_POINTER(rows->passes->len));
    g_ptr_array_add(rows->passes, name);
    return rows->passes->len - 1;
}

static void take_free(gpointer data)
{
    Take *take = data;
    g_free(take->ends);
    g_free(take->values);
    g_free(take->means);
    g_free(take);
}

Take *take_new(Rows *rows, const CaseResult *result, Sitting sitting)
{
    /* A family has square terms even where nothing has an exponent. */
    guint repeats = case_result_repeats(result, g_str_equal(rows->metric, GROWTH) ? QUADRATIC_MIN
                                                                                  : rows->metric);
    if (repeats == 0)
        return NULL;
    g_autoptr(GPtrArray) by_row = g_ptr_array_new();
    guint size = 0;
    FOR_EACH (Series, series, result->series) {
        if (!g_str_equal(series->metric, rows->metric))
            continue;
        guint row = rows_place(rows, series->pass);
        g_ptr_array_set_size(by_row, (gint)MAX(by_row->len, row + 1));
        by_row->pdata[row] = series;
        size += series->values->len;
    }
    Take take = {rows,
                 sitting,
                 repeats,
                 by_row->len,
                 g_new(guint, by_row->len),
                 g_new(double, size),
                 g_new0(double, by_row->len)};
    for (guint row = 0, end = 0; row < take.count; take.ends[row++] = end) {
        const Series *series = by_row->pdata[row];
        if (!series)
            continue;
        memcpy(take.values + end, series->values->data, series->values->len * sizeof(double));
        end += series->values->len;
        take.means[row] = series_mean(series);
    }
    return g_memdup2(&take, sizeof take);
}

static guint start_of(const Take *take, guint row)
{
    return row > 0 ? take->ends[row - 1] : 0;
}

bool take_has_row(const Take *take, guint row)
{
    return row < take->count && take->ends[row] > start_of(take, row);
}

double take_mean(const Take *take, guint row)
{
    return row < take->count ? take->means[row] : 0;
}

double take_value(const Take *take, guint row, guint repeat)
{
    bool has_it = row < take->count && start_of(take, row) + repeat < take->ends[row];
    return has_it ? take->values[start_of(take, row) + repeat] : 0;
}

void take_copy_row(const Take *take, guint row, CaseResult *result)
{
    if (take_has_row(take, row))
        case_result_add_all(result, take->rows->passes->pdata[row], take->rows->metric,
                            take->values + start_of(take, row),
                            take->ends[row] - start_of(take, row));
}

Point *point_new(int position)
{
    Point point = {position, .takes = g_ptr_array_new_with_free_func(take_free)};
    return g_memdup2(&point, sizeof point);
}

void point_free(Point *point)
{
    g_ptr_array_unref(point->takes);
    g_free(point->obstacle);
    runs_clear(&point->earlier);
    runs_clear(&point->own);
    g_free(point);
}

void point_add_take(Point *point, Take *take)
{
    for (guint i = point->takes->len; i-- > 0;) {
        const Take *old = point->takes->pdata[i];
        if (old->rows == take->rows && old->sitting.id == take->sitting.id &&
            old->sitting.partner == take->sitting.partner)
            g_ptr_array_remove_index(point->takes, i);
    }
    g_ptr_array_add(point->takes, take);
}

const Take *point_level(const Point *point, const Rows *rows)
{
    const Take *best = NULL;
    FOR_EACH (const Take, take, point->takes)
        if (take->rows == rows && (!best || take->repeats > 1 || best->repeats == 1))
            best = take;
    return best;
}
