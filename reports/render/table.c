#include "reports/render/table.h"

#include "reports/render/text.h"

#include <stdbool.h>
#include <unistd.h>

enum {
    COLUMN_GAP = 2
};

typedef struct {
    char *text;
    Tone tone;
    int width;
} Cell;

typedef struct {
    bool aligns_right;
    int width;
} Column;

struct Table {
    guint column_count;
    Column *columns;
    GArray *cells;
};

static int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

static void cell_clear(gpointer cell)
{
    g_free(((Cell *)cell)->text);
}

Table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    Table *table = g_new(Table, 1);
    table->column_count = g_strv_length(names);
    table->columns = g_new0(Column, table->column_count);
    table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_array_set_clear_func(table->cells, cell_clear);
    for (guint i = 0; names[i]; i++) {
        table->columns[i].aligns_right = names[i][0] == '>';
        table_add(table, TONE_QUIET, names[i] + table->columns[i].aligns_right);
    }
    return table;
}

void table_free(Table *table)
{
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_add(Table *table, Tone tone, const char *text)
{
    Cell cell = {.text = text_one_line(text ? text : ""), .tone = tone};
    cell.width = display_width(cell.text);
    Column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_take(Table *table, Tone tone, char *text)
{
    table_add(table, tone, text);
    g_free(text);
}

void table_print(const Table *table, FILE *out, int indent)
{
    int owed_spaces = indent; /* printed only before text, so that no line ends in spaces */
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        const Column *column = &table->columns[i % table->column_count];
        int padding = column->width - cell->width;
        if (column->aligns_right)
            owed_spaces += padding;
        if (*cell->text) {
            fprintf(out, "%*s", owed_spaces, "");
            print_in_tone(out, cell->tone, cell->text);
            owed_spaces = 0;
        }
        owed_spaces += COLUMN_GAP + (column->aligns_right ? 0 : padding);
        if ((i + 1) % table->column_count == 0) {
            fputc('\n', out);
            owed_spaces = indent;
        }
    }
}

void print_in_tone(FILE *out, Tone tone, const char *text)
{
    static const char *const CODES[] = {
        [TONE_BAD] = "31", [TONE_GOOD] = "32", [TONE_QUIET] = "2", [TONE_STRONG] = "1"};
    const char *no_colour = g_getenv("NO_COLOR");
    if (tone != TONE_PLAIN && !(no_colour && *no_colour) && isatty(fileno(out)))
        fprintf(out, "\033[%sm%s\033[0m", CODES[tone], text);
    else
        fputs(text, out);
}
