#include "schema/store/decisions.h"

#include "schema/store/query.h"

void store_add_decision(Store *store, gint64 finding, const char *reason)
{
    gint64 id = query_integer(store, "add_decision", "is", finding, reason);
    query_integer(store, "add_decision_series", "ii", id, finding);
}

static void read_details(Store *store, Decision *decision)
{
    sqlite3_stmt *row = query_rows(store, "decision_series", "i", decision->id);
    while (query_next(store, row)) {
        Change change = {.pipeline = column_copy(row, 0),
                         .model = column_copy(row, 1),
                         .pass = column_copy(row, 2),
                         .metric = column_copy(row, 3),
                         .before = column_real(row, 4),
                         .after = column_real(row, 5)};
        g_ptr_array_add(decision->finding->series, g_memdup2(&change, sizeof change));
    }
}

GPtrArray *store_decisions(Store *store)
{
    GPtrArray *decisions = g_ptr_array_new_with_free_func((GDestroyNotify)decision_free);
    for (sqlite3_stmt *row = query_rows(store, "decisions", ""); query_next(store, row);) {
        Decision decision = {.id = sqlite3_column_int64(row, 0),
                             .reason = column_copy(row, 2),
                             .finding = finding_new(name_index(FINDING_KINDS, column_text(row, 3)),
                                                    column_text(row, 5), column_text(row, 6))};
        decision.finding->id = sqlite3_column_int64(row, 1);
        decision.finding->origin = name_index(FINDING_ORIGINS, column_text(row, 4));
        read_details(store, &decision);
        g_ptr_array_add(decisions, g_memdup2(&decision, sizeof decision));
    }
    return decisions;
}
