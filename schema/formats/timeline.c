#include "schema/formats/timeline.h"

#include "schema/base/error.h"
#include "schema/formats/number.h"
#include "schema/formats/order.h"

#include <math.h>

static const Column SERIES_COLUMNS[] = {COLUMN_MACHINE,  COLUMN_PIPELINE, COLUMN_MODEL,
                                        COLUMN_COUNTERS, COLUMN_PASS,     COLUMN_METRIC};

/* `known` has the number of each series so far. `key` is room to work in. */
static guint series_of_row(const Sheet *sheet, guint row, GHashTable *known, GString *key)
{
    g_string_truncate(key, 0);
    for (guint i = 0; i < G_N_ELEMENTS(SERIES_COLUMNS); i++) {
        if (sheet->headings[SERIES_COLUMNS[i]]) {
            g_string_append(key, sheet_cell(sheet, row, SERIES_COLUMNS[i]));
            g_string_append_c(key, '\xFF'); /* never part of UTF-8 */
        }
    }
    const guint *found = g_hash_table_lookup(known, key->str);
    if (found)
        return *found;
    guint number = g_hash_table_size(known);
    g_hash_table_insert(known, g_strdup(key->str), g_memdup2(&number, sizeof number));
    return number;
}

static TimelineRevision *revision_of_row(Timeline *timeline, GHashTable *known, guint row)
{
    const char *name = sheet_cell(timeline->sheet, row, COLUMN_REVISION);
    TimelineRevision *revision = g_hash_table_lookup(known, name);
    if (!revision) {
        revision = g_new(TimelineRevision, 1);
        *revision = (TimelineRevision){timeline->revisions->len, g_strdup(name), NAN};
        g_ptr_array_add(timeline->revisions, revision);
        g_hash_table_insert(known, (gpointer)name, revision);
    }
    return revision;
}

static bool check_row(const Sheet *sheet, guint row, GError **error)
{
    /* A result document may lack its revision, but an index is a point's only place. */
    bool needs_index = !*sheet_cell(sheet, row, COLUMN_REVISION) &&
                       g_str_equal(sheet->headings[COLUMN_REVISION], "index");
    if (needs_index || !*sheet_cell(sheet, row, COLUMN_MODEL))
        return fail(error, ERROR_INPUT, "line %u: a value has no %s; fill it in or delete the row",
                    sheet_line(sheet, row),
                    sheet->headings[needs_index ? COLUMN_REVISION : COLUMN_MODEL]);
    return true;
}

static bool read_samples(Timeline *timeline, GError **error)
{
    const Sheet *sheet = timeline->sheet;
    g_autoptr(GArray) values = number_column(sheet, COLUMN_VALUE, error);
    if (!values)
        return false;
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) revisions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint row = 0; row < values->len; row++) {
        double value = g_array_index(values, double, row);
        if (isnan(value))
            continue;
        if (!check_row(sheet, row, error))
            return false;
        const char *repeat = sheet_cell(sheet, row, COLUMN_REPEAT);
        Sample sample = {revision_of_row(timeline, revisions, row),
                         *repeat ? g_ascii_strtod(repeat, NULL) : 0, value,
                         series_of_row(sheet, row, series, key), row};
        g_array_append_val(timeline->samples, sample);
    }
    timeline->series_count = g_hash_table_size(series);
    return timeline->samples->len > 0 || fail(error, ERROR_INPUT, "no row holds a value");
}

static int compare_samples(gconstpointer left, gconstpointer right)
{
    const Sample *a = left;
    const Sample *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    if (a->revision->position != b->revision->position)
        return a->revision->position < b->revision->position ? -1 : 1;
    return (a->repeat > b->repeat) - (a->repeat < b->repeat);
}

/* Most files are in order already, and a look costs far less than a sort. */
static void sort_samples(GArray *samples)
{
    const Sample *sample = &g_array_index(samples, Sample, 0);
    guint sorted = 1;
    while (sorted < samples->len && compare_samples(sample + sorted - 1, sample + sorted) <= 0)
        sorted++;
    if (sorted < samples->len)
        g_array_sort(samples, compare_samples);
}

static void revision_free(gpointer data)
{
    TimelineRevision *revision = data;
    g_free(revision->name);
    g_free(revision);
}

Timeline *timeline_read(const char *text, GError **error)
{
    g_autoptr(Timeline) timeline = g_new(Timeline, 1);
    *timeline =
        (Timeline){sheet_read(text, error), 0, g_ptr_array_new_with_free_func(revision_free),
                   g_array_new(FALSE, FALSE, sizeof(Sample))};
    if (!timeline->sheet || !read_samples(timeline, error) || !order_revisions(timeline, error))
        return NULL;
    sort_samples(timeline->samples);
    return g_steal_pointer(&timeline);
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    sheet_free(timeline->sheet);
    g_ptr_array_unref(timeline->revisions);
    g_array_unref(timeline->samples);
    g_free(timeline);
}
