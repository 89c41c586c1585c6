/* `passwatch detect`: the changes in a CSV history, worst first. */
#include "daemon/commands/command.h"

#include "reports/judge/detect.h"
#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/formats/file.h"

#include <math.h>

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
        table_take(table, change->loss > 0 ? TONE_BAD : TONE_GOOD, text_change(change->fraction));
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
    g_auto(Directions) directions = {0};
    const GOptionEntry options[] = {OPTIONS_DIRECTIONS(&directions), G_OPTION_ENTRY_NULL};
    if (!command_parse(call, options, error))
        return EXIT_BAD_INPUT;
    const char *path = call->operands[0];
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return EXIT_BAD_INPUT;
    g_autoptr(Timeline) timeline = timeline_read(text, error);
    g_autoptr(GArray) changes = timeline ? detect_changes(timeline, &directions, error) : NULL;
    if (!changes) {
        g_prefix_error(error, "%s: ", path);
        return EXIT_BAD_INPUT;
    }
    command_tell_directions(&directions);
    if (call->json)
        command_print_json(changes_to_json(changes));
    else
        print_changes(changes, timeline->series_count);
    return EXIT_CLEAN;
}
