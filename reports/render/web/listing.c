#include "reports/render/web/listing.h"

#include "schema/base/each.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    const char *key;
    int direction;
} Sorting;

static int compare_rows(gconstpointer left, gconstpointer right, gpointer data)
{
    const Sorting *order = data;
    const json_t *a = json_object_get(*(json_t *const *)left, order->key);
    const json_t *b = json_object_get(*(json_t *const *)right, order->key);
    if (json_is_string(a) && json_is_string(b))
        return order->direction * g_ascii_strcasecmp(json_string_value(a), json_string_value(b));
    /* Only the change of a new pass has no figure, and no change is larger. */
    double x = json_is_number(a) ? json_number_value(a) : INFINITY;
    double y = json_is_number(b) ? json_number_value(b) : INFINITY;
    return order->direction * ((x < y) - (x > y));
}

static GPtrArray *choose(const json_t *rows, const char *part, Sorting order)
{
    GPtrArray *chosen = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        const char *name = json_get_text(row, "name");
        if (!part || (name && strcasestr(name, part)))
            g_ptr_array_add(chosen, json_incref(row));
    }
    g_ptr_array_sort_with_data(chosen, compare_rows, &order);
    return chosen;
}

static double share_of(const json_t *row)
{
    return json_number_value(json_object_get(row, "share"));
}

/* In percent of a track whose middle is zero. A bar of noise must not fill it. */
static void add_bars(json_t *rows)
{
    double reach = 0.01;
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        reach = fmax(reach, fabs(share_of(row)));
    json_array_foreach (rows, i, row) {
        double length = 50 * share_of(row) / reach;
        json_object_set_new(row, "bar",
                            json_pack("{sf sf}", "x", 50 + fmin(length, 0), "width", fabs(length)));
    }
}

json_t *listing_new(json_t *rows, const json_t *query, guint page_size)
{
    const char *sort = json_get_text(query, "sort");
    bool reverses = json_object_get(query, "reverse");
    g_autoptr(GPtrArray) chosen = choose(rows, json_get_text(query, "q"),
                                         (Sorting){sort ? sort : "weight", reverses ? -1 : 1});
    json_decref(rows);
    guint pages = (chosen->len + page_size - 1) / page_size;
    guint64 page = 1;
    if (json_get_text(query, "page") && pages > 0)
        g_ascii_string_to_unsigned(json_get_text(query, "page"), 10, 1, pages, &page, NULL);
    guint first = (page - 1) * page_size;
    guint last = MIN(first + page_size, chosen->len);
    json_t *shown = json_array();
    for (guint i = first; i < last; i++)
        json_array_append(shown, chosen->pdata[i]);
    add_bars(shown);
    bool rises = (g_strcmp0(sort, "name") == 0) != reverses;
    return json_pack("{so si si si sb si si so ss ss}", "rows", shown, "count", chosen->len,
                     "first", first + 1, "last", last, "is_paged", pages > 1, "previous",
                     (int)page - 1, "next", page < pages ? (int)page + 1 : 0, "sort",
                     json_text(sort), "direction", rises ? "ascending" : "descending", "turned",
                     reverses ? "" : "1");
}

json_t *listing_first(json_t *rows, guint count)
{
    size_t length = json_array_size(rows);
    for (size_t i = length; i > count; i--)
        json_array_remove(rows, i - 1);
    return json_pack("{so sI}", "rows", rows, "more", (json_int_t)(length - json_array_size(rows)));
}
