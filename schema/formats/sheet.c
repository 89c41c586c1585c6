#include "schema/formats/sheet.h"

#include "schema/base/error.h"

#include <csv.h>
#include <string.h>

#define MOST_TITLE_LINES 100
#define MOST_COLUMNS 16384 /* as in Excel */

/* Where a file has both headings of a column, the alias wins. */
static const struct {
    const char *name;
    const char *alias;
    bool is_required;
} COLUMNS[] = {
    [COLUMN_REVISION] = {"revision", "index", true},
    [COLUMN_MACHINE] = {.name = "machine"},
    [COLUMN_PIPELINE] = {.name = "pipeline"},
    [COLUMN_MODEL] = {"model", "series", true},
    [COLUMN_COUNTERS] = {.name = "counters"},
    [COLUMN_PASS] = {.name = "pass"},
    [COLUMN_METRIC] = {.name = "metric"},
    [COLUMN_REPEAT] = {.name = "repeat"},
    [COLUMN_VALUE] = {"value", NULL, true},
};

typedef struct {
    Sheet *sheet;
    guint places[COLUMN_COUNT]; /* of the columns in a row */
    guint width;                /* of the header */
    GPtrArray *row;             /* the cells read so far */
    guint line;                 /* the one being read */
    guint row_line;             /* where `row` starts */
    GError *error;
} Reader;

const char *column_name(Column column)
{
    return COLUMNS[column].name;
}

static const char *next_line(const char *line)
{
    const char *end = line + strcspn(line, "\r\n");
    return end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
}

static void take_cell(void *bytes, size_t length, void *data)
{
    Reader *reader = data;
    const char *text = length ? bytes : "";
    if (length > 1 && text[0] == '\'' && strchr(GUARDED_STARTS, text[1])) {
        text++;
        length--;
    }
    if (reader->row->len < MOST_COLUMNS)
        g_ptr_array_add(reader->row,
                        g_string_chunk_insert_len(reader->sheet->texts, text, (gssize)length));
}

/* The place of the first cell from `from` on that holds `heading`, or the length of the row. */
static guint find_heading(const GPtrArray *row, const char *heading, guint from)
{
    for (guint i = from; heading && i < row->len; i++)
        if (g_ascii_strcasecmp(g_strstrip(row->pdata[i]), heading) == 0)
            return i;
    return row->len;
}

/* Takes the line for the header, and says whether it has the required columns. */
static bool try_header(Reader *reader, const char *line, char separator)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    g_ptr_array_set_size(reader->row, 0);
    csv_parse(&parser, line, strcspn(line, "\r\n"), take_cell, NULL, reader);
    csv_fini(&parser, take_cell, NULL, reader);
    csv_free(&parser);

    reader->sheet->separator = separator;
    reader->width = reader->row->len;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        bool has_alias = find_heading(reader->row, COLUMNS[column].alias, 0) < reader->width;
        const char *heading = has_alias ? COLUMNS[column].alias : COLUMNS[column].name;
        reader->places[column] = find_heading(reader->row, heading, 0);
        reader->sheet->headings[column] = reader->places[column] < reader->width ? heading : NULL;
        if (COLUMNS[column].is_required && !reader->sheet->headings[column])
            return false;
    }
    return true;
}

/* Moves `text` past the header. */
static bool find_header(Reader *reader, const char **text, GError **error)
{
    const char *first = *text + (**text == '"');
    bool is_declared = g_ascii_strncasecmp(first, "sep=", strlen("sep=")) == 0;
    g_autofree char *separators =
        is_declared ? g_strndup(first + strlen("sep="), 1) : g_strdup(",;\t|");
    while (**text && reader->line++ <= MOST_TITLE_LINES) {
        const char *line = *text;
        *text = next_line(line);
        for (const char *separator = separators; *separator; separator++)
            if (try_header(reader, line, *separator))
                return true;
    }
    return fail(error, ERROR_INPUT,
                "no header in the first %d lines; expected the columns series, index and value, "
                "or revision, model and value",
                MOST_TITLE_LINES);
}

static bool check_header(const Reader *reader, GError **error)
{
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        const char *heading = reader->sheet->headings[column];
        if (find_heading(reader->row, heading, reader->places[column] + 1) < reader->width)
            return fail(error, ERROR_INPUT, "line %u: two columns are named %s; rename one",
                        reader->line, heading);
    }
    return true;
}

static const char *row_cell(const Reader *reader, Column column)
{
    guint place = reader->places[column];
    return place < reader->row->len ? reader->row->pdata[place] : "";
}

static bool keep_row(Reader *reader, GError **error)
{
    Sheet *sheet = reader->sheet;
    guint filled = reader->row->len;
    while (filled > 0 && !*(char *)reader->row->pdata[filled - 1])
        filled--;
    /* Files that were joined have their header more than once. */
    bool is_header =
        g_ascii_strcasecmp(row_cell(reader, COLUMN_VALUE), column_name(COLUMN_VALUE)) == 0;
    if (filled == 0 || is_header)
        return true;
    if (filled > reader->width)
        return fail(error, ERROR_INPUT,
                    "line %u: %u cells under a header of %u; put quotes around a cell that holds "
                    "\"%c\"",
                    reader->row_line, filled, reader->width, sheet->separator);
    if (reader->row->len == 1)
        return *(char *)reader->row->pdata[0] == '#' ||
               fail(error, ERROR_INPUT,
                    "line %u: one cell under a header of %u; separate the cells with \"%c\", or "
                    "start a remark with #",
                    reader->row_line, reader->width, sheet->separator);
    if (sheet->lines->len == MOST_ROWS)
        return fail(error, ERROR_INPUT, "more than the limit of %d rows; split the file",
                    MOST_ROWS);
    g_array_append_val(sheet->lines, reader->row_line);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (sheet->headings[column])
            g_ptr_array_add(sheet->cells[column], (gpointer)row_cell(reader, column));
    return true;
}

static void end_row(int terminator G_GNUC_UNUSED, void *data)
{
    Reader *reader = data;
    if (!reader->error)
        keep_row(reader, &reader->error);
    g_ptr_array_set_size(reader->row, 0);
    reader->row_line = reader->line + 1;
}

static bool read_rows(Reader *reader, const char *text, GError **error)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, reader->sheet->separator);
    g_ptr_array_set_size(reader->row, 0);
    reader->row_line = reader->line + 1;
    while (*text && !reader->error) {
        const char *line = text;
        text = next_line(line);
        reader->line++;
        csv_parse(&parser, line, text - line, take_cell, end_row, reader);
    }
    /* A quote inside a bare cell is text, but one that never closes has swallowed rows. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool is_closed = csv_fini(&parser, take_cell, end_row, reader) == 0;
    csv_free(&parser);
    if (reader->error) {
        g_propagate_error(error, reader->error);
        return false;
    }
    return is_closed ||
           fail(error, ERROR_INPUT, "line %u: a quote is never closed", reader->row_line);
}

Sheet *sheet_read(const char *text, GError **error)
{
    g_autoptr(Sheet) sheet = g_new0(Sheet, 1);
    sheet->lines = g_array_new(FALSE, FALSE, sizeof(guint));
    sheet->texts = g_string_chunk_new(BUFSIZ);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        sheet->cells[column] = g_ptr_array_new();
    g_autoptr(GPtrArray) row = g_ptr_array_new();
    Reader reader = {.sheet = sheet, .row = row};
    if (!find_header(&reader, &text, error) || !check_header(&reader, error) ||
        !read_rows(&reader, text, error))
        return NULL;
    return g_steal_pointer(&sheet);
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    for (Column column = 0; column < COLUMN_COUNT; column++)
        g_ptr_array_unref(sheet->cells[column]);
    g_array_unref(sheet->lines);
    g_string_chunk_free(sheet->texts);
    g_free(sheet);
}

const char *sheet_cell(const Sheet *sheet, guint row, Column column)
{
    return sheet->headings[column] ? sheet->cells[column]->pdata[row] : "";
}

guint sheet_line(const Sheet *sheet, guint row)
{
    return g_array_index(sheet->lines, guint, row);
}
