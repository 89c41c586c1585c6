#include "daemon/imports/runs.h"

#include "schema/base/each.h"
#include "schema/store/decisions.h"
#include "schema/store/told.h"

const ResultDocument *imports_document(const Imports *imports, const ImportedRun *run)
{
    return g_hash_table_lookup(imports->documents, &run->id);
}

Books *imports_books(Imports *imports, SeriesKey key)
{
    Books *books = series_table_get(imports->books, key);
    if (books)
        return books;
    Track *track =
        line_add_track(imports->line, g_string_chunk_insert(imports->names, key.pipeline),
                       g_string_chunk_insert(imports->names, key.model));
    track->machine = g_string_chunk_insert_const(imports->names, key.machine);
    series_table_put(imports->books, key, books = books_new(imports->line, track));
    return books;
}

/* Most imports bring no change, and do not need them. */
static void load_told(Imports *imports)
{
    Line *line = imports->line;
    FindingFilter filter = {.first_origin = ORIGIN_IMPORT, .last_origin = ORIGIN_IMPORT};
    g_ptr_array_extend_and_steal(line->told, store_all_told(imports->store, &filter));
    g_ptr_array_extend_and_steal(line->decisions, store_decisions(imports->store));
    imports->told = series_table_of_lists();
    FOR_EACH (Told, told, line->told) {
        told_place(told, line->branch);
        FOR_EACH (ToldStep, step, told->steps)
            g_ptr_array_add(
                series_table_list(imports->told, (SeriesKey){step->pipeline, step->model,
                                                             .machine = step->machine}),
                step);
    }
}

GPtrArray *imports_told(Imports *imports, SeriesKey key)
{
    if (!imports->told)
        load_told(imports);
    return series_table_list(imports->told, key);
}
