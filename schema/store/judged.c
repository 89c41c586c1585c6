#include "schema/store/judged.h"

#include "schema/store/query.h"
#include "schema/store/revisions.h"

void store_mark_judged(Store *store, const char *hash)
{
    query_integer(store, "mark_judged", "s", hash);
}

void store_judge(Store *store, SeriesKey key, gint64 case_id, const char *hash, const char *reason)
{
    query_integer(store, "judge", "ssiis", key.pipeline, key.model, case_id,
                  store_revision_id(store, hash), reason);
}

/* These statements count from 1, so that no row means NOWHERE. */
int store_judged_until(Store *store, SeriesKey key, int position)
{
    return (int)query_integer(store, "judged_until", "ssn", key.pipeline, key.model, position) - 1;
}

int store_judged_from(Store *store, SeriesKey key, int position)
{
    return (int)query_integer(store, "judged_from", "ssn", key.pipeline, key.model, position) - 1;
}

int store_any_judged_until(Store *store, int position)
{
    return (int)query_integer(store, "any_judged_until", "n", position) - 1;
}

int store_any_judged_from(Store *store, int position)
{
    return (int)query_integer(store, "any_judged_from", "n", position) - 1;
}

char *store_judged_reason(Store *store, SeriesKey key, const char *hash)
{
    return query_text(store, "judged_reason", "sss", key.pipeline, key.model, hash);
}

bool store_has_marks_off_branch(Store *store, SeriesKey key)
{
    return query_integer(store, "has_marks_off_branch", "ss", key.pipeline, key.model);
}

void store_forget_marks_off_branch(Store *store, SeriesKey key)
{
    query_integer(store, "forget_marks_off_branch", "ss", key.pipeline, key.model);
}

GStrv store_namesakes(Store *store, SeriesKey key, const char *definition)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    sqlite3_stmt *row = query_rows(store, "namesakes", "sss", key.pipeline, key.model, definition);
    while (query_next(store, row))
        g_strv_builder_add_many(names, column_text(row, 0), column_text(row, 1), NULL);
    return g_strv_builder_end(names);
}

void store_rename_case(Store *store, SeriesKey from, SeriesKey to)
{
    static const char *const STATEMENTS[] = {"copy_cases",        "rename_judgements",
                                             "rename_told_steps", "rename_finding_series",
                                             "rename_decided",    "rename_made_checks"};
    for (guint i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        query_integer(store, STATEMENTS[i], "ssss", from.pipeline, from.model, to.pipeline,
                      to.model);
}

void store_note_made_check(Store *store, SeriesKey key, const char *name)
{
    query_integer(store, "note_made_check", "sss", key.pipeline, key.model, name);
}

bool store_check_was_made(Store *store, SeriesKey key, const char *name)
{
    return query_integer(store, "check_was_made", "sss", key.pipeline, key.model, name);
}
