#include "schema/store/told.h"

#include "schema/base/each.h"
#include "schema/store/query.h"
#include "schema/store/revisions.h"

/* Takes `finding`. */
static Told *read_told(Store *store, Finding *finding)
{
    Told *told = told_new(finding);
    told->decision = query_integer(store, "decision_taken", "i", finding->id);
    for (sqlite3_stmt *row = query_rows(store, "told_steps", "i", finding->id);
         query_next(store, row);)
        told_add_step(told, &(ToldStep){.pipeline = (char *)column_text(row, 0),
                                        .model = (char *)column_text(row, 1),
                                        .machine = (char *)column_text(row, 2),
                                        .series = sqlite3_column_int64(row, 3),
                                        .aspect = column_text(row, 4),
                                        .good = (char *)column_text(row, 5),
                                        .bad = (char *)column_text(row, 6),
                                        .unfinished = sqlite3_column_int(row, 7),
                                        .fixed_at = (char *)column_text(row, 8),
                                        .fix_proven = sqlite3_column_int(row, 9),
                                        .tries = sqlite3_column_int(row, 10),
                                        .pass = column_text(row, 11),
                                        .before = column_real(row, 12),
                                        .after = column_real(row, 13),
                                        .total = column_real(row, 14),
                                        .size = column_real(row, 15),
                                        .margin = column_real(row, 16),
                                        .threshold = column_real(row, 17)});
    return told;
}

Told *store_told(Store *store, gint64 finding)
{
    Finding *found = store_finding(store, finding);
    return found ? read_told(store, found) : NULL;
}

Finding *store_finding_as_measured(Store *store, gint64 finding)
{
    Finding *found = store_finding(store, finding);
    if (!found || found->origin != ORIGIN_COMPARISON)
        return found;
    const Change *lead = finding_lead(found);
    for (sqlite3_stmt *row = query_rows(store, "measured_range", "iss", finding,
                                        lead ? lead->pipeline : "", lead ? lead->model : "");
         query_next(store, row);) {
        g_free(found->good);
        g_free(found->bad);
        found->good = column_copy(row, 0);
        found->bad = column_copy(row, 1);
    }
    return found;
}

GPtrArray *store_all_told(Store *store, const FindingFilter *filter)
{
    GPtrArray *all = told_list_new();
    GPtrArray *findings = store_findings(store, filter, WHOLE_LIST);
    FOR_EACH (Finding, finding, findings)
        g_ptr_array_add(all, read_told(store, finding));
    g_free(g_ptr_array_free(findings, FALSE));
    return all;
}

void store_save_told(Store *store, Told *told)
{
    store_save_finding(store, told->finding);
    gint64 id = told->finding->id;
    query_integer(store, "take_decision", "ii", id, told->decision);
    query_integer(store, "clear_told_steps", "i", id);
    FOR_EACH (const ToldStep, step, told->steps)
        query_integer(store, "add_told_step", "isssisiininnsdddddd", id, step->pipeline,
                      step->model, step->machine, step->series, step->aspect,
                      store_revision_id(store, step->good), store_revision_id(store, step->bad),
                      step->unfinished, store_revision_id(store, step->fixed_at), step->fix_proven,
                      (int)step->tries, step->pass, step->before, step->after, step->total,
                      step->size, step->margin, step->threshold);
}

gint64 store_unfinished_ranges(Store *store)
{
    return query_integer(store, "unfinished_ranges", "");
}

GHashTable *store_imported_failures(Store *store)
{
    GHashTable *keys = series_table_new(NULL);
    for (sqlite3_stmt *row = query_rows(store, "imported_failures", ""); query_next(store, row);)
        series_table_put(keys,
                         (SeriesKey){.pipeline = column_text(row, 0),
                                     .model = column_text(row, 1),
                                     .machine = column_text(row, 2)},
                         NULL);
    return keys;
}
