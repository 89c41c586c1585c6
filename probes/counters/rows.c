#include "probes/counters/rows.h"

#define DISCOUNT "(less) "
#define NEGLIGIBLE 0.02 /* of all rows, for what one of them may hold wrongly */
#define ROW_NUMBERS (G_MAXUINT16 + 1)

static const char *const FAULTS[] = {
    [TALLY_FULL] = "the compiler named more than 16,384 passes, or 4 MiB of names",
    [TALLY_TOO_DEEP] = "passes nest more than 262,144 deep; is a passwatch_pass_end() missing?",
    [TALLY_NOT_PATCHED] = "the hooks could not be written into the compiler's code",
    [TALLY_TOO_MANY_CALLERS] = "the `functions` are called from more than 32,768 places",
    [TALLY_UNREADABLE] = ("the probe could not read its counters: the compiler closed their "
                          "descriptors, or another program took them"),
};

static char *row_name(const Tally *tally, RowNumber number)
{
    const TallyRow *row = &tally->rows[(number - 1U) % TALLY_ROWS];
    guint32 length = row->name_length;
    if (!length || (guint64)row->name_offset + length > TALLY_NAME_BYTES)
        return g_strdup("(unnamed)");
    return g_utf8_make_valid(tally->names + row->name_offset, length);
}

static bool is_named(const Tally *tally, RowNumber number, const char *wanted)
{
    g_autofree char *name = row_name(tally, number);
    return g_str_equal(name, wanted);
}

static int by_first_use(gconstpointer left, gconstpointer right)
{
    guint32 a = (*(const TallyRow *const *)left)->name_offset;
    guint32 b = (*(const TallyRow *const *)right)->name_offset;
    return (a > b) - (a < b);
}

static void add_counts(const Tally *tally, const char *const *metrics, double unit,
                       Reading *reading)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (guint i = 0; i < TALLY_ROWS; i++)
        if (tally->rows[i].name_hash)
            g_ptr_array_add(rows, (gpointer)&tally->rows[i]);
    g_ptr_array_sort(rows, by_first_use);
    double all = 0;
    for (guint i = 0; i < rows->len; i++)
        all += (double)((const TallyRow *)rows->pdata[i])->counts[0];
    for (guint i = 0; i < rows->len; i++) {
        const TallyRow *row = rows->pdata[i];
        g_autofree char *name = row_name(tally, row - tally->rows + 1);
        if (row->unseen_ends || (double)row->unsure > NEGLIGIBLE * all)
            g_ptr_array_add(reading->doubted, g_strdup(name));
        for (guint event = 0; metrics[event]; event++)
            reading_add(reading, name, metrics[event], (double)row->counts[event] * unit);
    }
}

/* The row "(less) NAME" is overhead that the row NAME also holds. */
static void take_off_discounts(Reading *reading)
{
    for (guint i = reading->counts->len; i-- > 0;) {
        const Count *discount = reading->counts->pdata[i];
        if (!g_str_has_prefix(discount->pass, DISCOUNT))
            continue;
        Count *count = reading_find(reading, discount->pass + strlen(DISCOUNT), discount->metric);
        if (count)
            count->value = MAX(count->value - discount->value, 0);
        g_ptr_array_remove_index(reading->counts, i);
    }
}

static int by_most_spent(gconstpointer left, gconstpointer right)
{
    const TallyNesting *a = *(const TallyNesting *const *)left;
    const TallyNesting *b = *(const TallyNesting *const *)right;
    if (a->spent != b->spent)
        return a->spent > b->spent ? -1 : 1;
    return (a > b) - (a < b);
}

static bool is_within(const RowNumber *parents, RowNumber row, RowNumber outer)
{
    while (row != NO_ROW && row != outer)
        row = parents[row];
    return row == outer;
}

/* Gives each pass the one under which it spent most as its parent, unless that lies within it. */
static void place_rows(const GPtrArray *nestings, RowNumber *parents)
{
    g_autofree bool *is_placed = g_new0(bool, ROW_NUMBERS);
    for (guint i = 0; i < nestings->len; i++) {
        const TallyNesting *nesting = nestings->pdata[i];
        RowNumber row = nesting->rows;
        if (!is_placed[row] && !is_within(parents, nesting->rows >> 16, row)) {
            is_placed[row] = true;
            parents[row] = nesting->rows >> 16;
        }
    }
}

static bool holds_most(const GPtrArray *nestings, const RowNumber *parents, RowNumber outer,
                       RowNumber row)
{
    double lead = 0;
    for (guint i = 0; i < nestings->len; i++) {
        const TallyNesting *nesting = nestings->pdata[i];
        if ((RowNumber)nesting->rows == row)
            lead +=
                (double)nesting->spent * (is_within(parents, nesting->rows >> 16, outer) ? 1 : -1);
    }
    return lead >= 0;
}

/* A pass that many share, such as a verifier, moves out until its parent holds most of its cost. */
static void add_parents(const Tally *tally, Reading *reading)
{
    g_autoptr(GPtrArray) nestings = g_ptr_array_new();
    for (guint i = 0; i < TALLY_NESTINGS; i++)
        if (tally->nestings[i].rows)
            g_ptr_array_add(nestings, (gpointer)&tally->nestings[i]);
    g_ptr_array_sort(nestings, by_most_spent);
    g_autofree RowNumber *parents = g_new0(RowNumber, ROW_NUMBERS);
    place_rows(nestings, parents);
    for (guint row = 1; row <= TALLY_ROWS; row++) {
        RowNumber parent = parents[row];
        while (parent != NO_ROW && !holds_most(nestings, parents, parent, row))
            parent = parents[parent];
        if (parent != NO_ROW)
            g_hash_table_insert(reading->parents, row_name(tally, row), row_name(tally, parent));
    }
}

bool rows_read(const Tally *tally, const char *const *metrics, double unit, Reading *reading,
               GError **error)
{
    RowNumber running = tally->running_row;
    /* Python ends in its collector, whatever made it exit. */
    if (reading->outcome.end == PROCESS_EXITED &&
        (running == NO_ROW || is_named(tally, running, COLLECTOR_ROW)))
        running = tally->broken_row;
    g_free(reading->running_pass);
    reading->running_pass = running == NO_ROW ? NULL : row_name(tally, running);
    if (!outcome_succeeded(&reading->outcome))
        return true;
    if (tally->fault)
        return probes_fail(error, "%s", FAULTS[MIN(tally->fault, TALLY_UNREADABLE)]);
    if (!*metrics)
        return true;
    add_counts(tally, metrics, unit, reading);
    take_off_discounts(reading);
    add_parents(tally, reading);
    return true;
}
