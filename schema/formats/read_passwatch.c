/* Our own formats: the result document, and a history in CSV. */
#include "schema/formats/reader.h"
#include "schema/formats/timeline.h"

bool read_result_document(Import *import, json_t *json, GError **error)
{
    g_autoptr(ResultDocument) document = result_document_from_json(json, error);
    if (!document)
        return false;
    import->revision = json_get_text(json, "revision");
    import->machine = json_get_text(json, "machine");
    import_document(import);
    for (guint i = 0; i < document->cases->len; i++)
        import_take_case(import, g_steal_pointer(&document->cases->pdata[i]));
    return true;
}

static int compare_revisions(gconstpointer left, gconstpointer right)
{
    guint a = ((const Sample *)left)->revision->position;
    guint b = ((const Sample *)right)->revision->position;
    return (a > b) - (a < b);
}

static const char *cell_or(const Sheet *sheet, guint row, Column column, const char *otherwise)
{
    const char *text = sheet_cell(sheet, row, column);
    return *text ? text : otherwise;
}

bool read_csv(Import *import, const char *text, GError **error)
{
    g_autoptr(Timeline) timeline = timeline_read(text, error);
    if (!timeline)
        return false;
    const Sheet *sheet = timeline->sheet;
    g_array_sort(timeline->samples, compare_revisions);
    for (guint i = 0; i < timeline->samples->len; i++) {
        const Sample *sample = &g_array_index(timeline->samples, Sample, i);
        guint row = sample->row;
        if (sample->value < 0)
            return fail(error, ERROR_INPUT, "line %u: the value \"%s\" is below 0, as no cost is",
                        sheet_line(sheet, row), sheet_cell(sheet, row, COLUMN_VALUE));
        import->revision = sample->revision->name;
        import->machine = sheet_cell(sheet, row, COLUMN_MACHINE);
        CaseResult *result = import_case(import, cell_or(sheet, row, COLUMN_PIPELINE, IMPORTED),
                                         sheet_cell(sheet, row, COLUMN_MODEL),
                                         cell_or(sheet, row, COLUMN_COUNTERS, IMPORTED), "");
        case_result_add(result, sheet_cell(sheet, row, COLUMN_PASS),
                        cell_or(sheet, row, COLUMN_METRIC, "value"), sample->value);
    }
    return true;
}
