#include "schema/store/steps.h"

#include "schema/store/query.h"
#include "schema/store/revisions.h"

void store_add_steps(Store *store, const Finding *finding)
{
    for (guint i = 0; i < finding->steps->len; i++) {
        const BisectionStep *step = &g_array_index(finding->steps, BisectionStep, i);
        query_integer(store, "add_step", "iinns", finding->id, store_revision_id(store, step->hash),
                      (int)step->commits, (int)step->position, step->outcome);
    }
}

void store_read_steps(Store *store, Finding *finding)
{
    sqlite3_stmt *row = query_rows(store, "steps", "i", finding->id);
    while (query_next(store, row)) {
        BisectionStep step = {column_copy(row, 0), sqlite3_column_int(row, 1),
                              sqlite3_column_int(row, 2), g_intern_string(column_text(row, 3))};
        g_array_append_val(finding->steps, step);
    }
}
