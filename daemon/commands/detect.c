/* `passwatch detect`: the changes in a CSV history, worst first. */
#include "daemon/commands/command.h"
#include "reports/judge/changepoints.h"
#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/formats/file.h"
#include "schema/formats/timeline.h"

#include <math.h>

typedef struct {
    char *series;
    const char *metric;
    const TimelineRevision *revision;
    double before;
    double after;
    double fraction; /* infinite for a change from 0 */
} Detected;

static void change_clear(gpointer data)
{
    g_free(((Detected *)data)->series);
}

static int compare_changes(gconstpointer left, gconstpointer right)
{
    const Detected *a = left;
    const Detected *b = right;
    if (a->fraction != b->fraction)
        return a->fraction > b->fraction ? -1 : 1;
    return g_strcmp0(a->series, b->series);
}

/* The `series` cell, with those of the other columns that tell series apart. */
static char *series_name(const Sheet *sheet, guint row)
{
    GString *name = g_string_new(NULL);
    for (Column column = COLUMN_MACHINE; column <= COLUMN_METRIC; column++)
        if (*sheet_cell(sheet, row, column))
            g_string_append_printf(name, name->len ? " | %s" : "%s",
                                   sheet_cell(sheet, row, column));
    return g_string_free(name, FALSE);
}

static void detect_in_series(const Sheet *sheet, const Sample *samples, guint count,
                             GArray *changes)
{
    g_autofree double *values = g_new(double, count);
    g_autoptr(GPtrArray) revisions = g_ptr_array_new();
    for (guint from = 0, to = 0; from < count; from = to) {
        /* The repeats gather behind the points so far, and their median takes their place. */
        double *repeats = values + revisions->len;
        for (; to < count && samples[to].revision->position == samples[from].revision->position;
             to++)
            repeats[to - from] = samples[to].value;
        if (to - from > 1)
            *repeats = changepoints_median(repeats, to - from);
        g_ptr_array_add(revisions, samples[from].revision);
    }
    g_autoptr(GArray) found = changepoints_find(values, revisions->len);
    for (guint i = 0; i < found->len; i++) {
        const ChangePoint *point = &g_array_index(found, ChangePoint, i);
        Detected change = {.series = series_name(sheet, samples->row),
                           .metric = sheet_cell(sheet, samples->row, COLUMN_METRIC),
                           .revision = revisions->pdata[point->at],
                           .before = point->before,
                           .after = point->after,
                           .fraction = (point->after - point->before) / fabs(point->before)};
        g_array_append_val(changes, change);
    }
}

static bool detect(const Timeline *timeline, GArray *changes, GError **error)
{
    const Sample *samples = &g_array_index(timeline->samples, Sample, 0);
    guint count = timeline->samples->len;
    for (guint from = 0, to = 0; from < count; from = to) {
        for (; to < count && samples[to].series == samples[from].series; to++)
            if (!*samples[to].revision->name)
                return fail(error, ERROR_INPUT, "line %u: a value has no revision; fill it in",
                            sheet_line(timeline->sheet, samples[to].row));
        detect_in_series(timeline->sheet, samples + from, to - from, changes);
    }
    g_array_sort(changes, compare_changes);
    return true;
}

static json_t *changes_to_json(const GArray *changes)
{
    json_t *list = json_array();
    for (guint i = 0; i < changes->len; i++) {
        const Detected *change = &g_array_index(changes, Detected, i);
        const TimelineRevision *revision = change->revision;
        json_t *index =
            isnan(revision->number) ? json_text(revision->name) : json_figure(revision->number);
        json_array_append_new(list, json_pack("{ss so so so so}", "series", change->series, "index",
                                              index, "change", json_figure(change->fraction),
                                              "before", json_figure(change->before), "after",
                                              json_figure(change->after)));
    }
    return list;
}

static void print_changes(const GArray *changes, guint series_count)
{
    g_autoptr(Table) table = table_new(">change|series|>index|>before|>after");
    for (guint i = 0; i < changes->len; i++) {
        const Detected *change = &g_array_index(changes, Detected, i);
        table_take(table, change->fraction > 0 ? TONE_BAD : TONE_GOOD,
                   text_change(change->fraction));
        table_add(table, TONE_PLAIN, change->series);
        table_add(table, TONE_PLAIN, change->revision->name);
        table_take(table, TONE_PLAIN, text_figure(change->before, change->metric));
        table_take(table, TONE_PLAIN, text_figure(change->after, change->metric));
    }
    if (changes->len > 0)
        table_print(table, stdout, 0);
    else
        printf("No change in %u series.\n", series_count);
}

ExitStatus command_detect(Invocation *call, GError **error)
{
    if (!command_parse(call, NULL, error))
        return EXIT_BAD_INPUT;
    const char *path = call->operands[0];
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return EXIT_BAD_INPUT;
    g_autoptr(Timeline) timeline = timeline_read(text, error);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Detected));
    g_array_set_clear_func(changes, change_clear);
    if (!timeline || !detect(timeline, changes, error)) {
        g_prefix_error(error, "%s: ", path);
        return EXIT_BAD_INPUT;
    }
    if (call->json)
        command_print_json(changes_to_json(changes));
    else
        print_changes(changes, timeline->series_count);
    return EXIT_CLEAN;
}
