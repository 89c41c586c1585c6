#include "schema/formats/export.h"

#include "schema/base/decimal.h"
#include "schema/base/each.h"
#include "schema/formats/sheet.h"

#include <csv.h>
#include <string.h>

void export_csv_header(FILE *out)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        fprintf(out, "%s%c", column_name(column), column + 1 < COLUMN_COUNT ? ',' : '\n');
}

/* Most names are printable ASCII without a quotation mark, and need only their quotes. */
static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"')
        text++;
    return !*text;
}

static void append_cell(GString *row, const char *text)
{
    const char *guard = text && *text && strchr(GUARDED_STARTS, *text) ? "'" : "";
    if (text && *text && !*guard && is_plain(text)) {
        g_string_append_c(g_string_append(g_string_append_c(row, '"'), text), '"');
    } else if (text && *text) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_autofree char *cell = g_strconcat(guard, valid, NULL);
        gsize start = row->len;
        g_string_set_size(row, start + csv_write(NULL, 0, cell, strlen(cell)));
        csv_write(row->str + start, row->len - start, cell, strlen(cell));
    }
    g_string_append_c(row, ',');
}

/* `row` holds the case's cells, before and after. */
static void write_series(FILE *out, GString *row, const Series *series)
{
    gsize of_case = row->len;
    append_cell(row, series->pass);
    append_cell(row, series->metric);
    gsize of_series = row->len;
    for (guint i = 0; i < series->values->len; i++) {
        decimal_append(g_string_truncate(row, of_series), i + 1);
        decimal_append(g_string_append_c(row, ','), g_array_index(series->values, double, i));
        g_string_append_c(row, '\n');
        fwrite(row->str, 1, row->len, out);
    }
    g_string_truncate(row, of_case);
}

void export_csv(FILE *out, const ResultDocument *document)
{
    FOR_EACH (const CaseResult, result, document->cases) {
        if (result->status != CASE_OK)
            continue;
        const char *cells[] = {
            [COLUMN_REVISION] = document->revision, [COLUMN_MACHINE] = document->machine,
            [COLUMN_PIPELINE] = result->pipeline,   [COLUMN_MODEL] = result->model,
            [COLUMN_COUNTERS] = result->counters,
        };
        g_autoptr(GString) row = g_string_new(NULL);
        for (guint i = 0; i < G_N_ELEMENTS(cells); i++)
            append_cell(row, cells[i]);
        FOR_EACH (const Series, series, result->series)
            write_series(out, row, series);
    }
}
