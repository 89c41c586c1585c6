#include "schema/store/coverage.h"

#include "schema/store/query.h"

void store_set_coverage(Store *store, const json_t *coverage)
{
    g_autofree char *text = json_to_text(coverage);
    query_integer(store, "set_coverage", "ss", json_get_text(coverage, "pipeline"), text);
}

json_t *store_coverage(Store *store)
{
    json_t *list = json_array();
    for (sqlite3_stmt *row = query_rows(store, "coverage", ""); query_next(store, row);)
        json_array_append_new(list, json_loads(column_text(row, 0), 0, NULL));
    return list;
}

json_t *store_coverage_of(Store *store, const char *pipeline)
{
    json_t *coverage = NULL;
    for (sqlite3_stmt *row = query_rows(store, "coverage_of", "s", pipeline);
         query_next(store, row);)
        coverage = json_loads(column_text(row, 0), 0, NULL);
    return coverage;
}
