#include "schema/store/judgements.h"

#include "schema/store/query.h"
#include "schema/store/revisions.h"

void judgement_clear(Judgement *judgement)
{
    g_free(judgement->reason);
}

void store_judge(Store *store, SeriesKey key, gint64 case_id, const char *hash,
                 const Judgement *judgement)
{
    gint64 revision = store_revision_id(store, hash);
    query_integer(store, "unjudge", "ssi", key.pipeline, key.model, revision);
    query_integer(store, "judge", "iiidss", case_id, revision, judgement->terms,
                  judgement->drift.fraction, judgement->reason, judgement->drift.metric);
}

void store_mark_judged(Store *store, const char *hash)
{
    query_integer(store, "mark_judged", "s", hash);
}

static Judgement read_judgement(Store *store, sqlite3_stmt *row)
{
    Judgement judgement = {.position = -1};
    while (query_next(store, row))
        judgement = (Judgement){sqlite3_column_int(row, 0),
                                sqlite3_column_int64(row, 1),
                                {g_intern_string(column_text(row, 4)), column_real(row, 2)},
                                column_copy(row, 3)};
    return judgement;
}

Judgement store_judgement_until(Store *store, SeriesKey key, int position)
{
    return read_judgement(
        store, query_rows(store, "judgement_until", "ssn", key.pipeline, key.model, position));
}

Judgement store_judgement_from(Store *store, SeriesKey key, int position, gint64 terms)
{
    return read_judgement(store, query_rows(store, "judgement_from", "ssni", key.pipeline,
                                            key.model, position, terms));
}

int store_judged_before(Store *store, int position)
{
    int found = (int)query_integer(store, "judged_before", "n", position);
    return store_has_failed(store) ? -1 : found;
}

int store_judged_after(Store *store, int position)
{
    int found = (int)query_integer(store, "judged_after", "n", position);
    return store_has_failed(store) ? -1 : found;
}

bool store_has_departed(Store *store, SeriesKey key)
{
    return query_integer(store, "has_departed", "ss", key.pipeline, key.model);
}

void store_forget_departed(Store *store, SeriesKey key)
{
    query_integer(store, "forget_departed", "ss", key.pipeline, key.model);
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
    static const char *const STEPS[] = {"copy_cases", "rename_judgements", "rename_evidence",
                                        "rename_made_checks"};
    for (guint i = 0; i < G_N_ELEMENTS(STEPS); i++)
        query_integer(store, STEPS[i], "ssss", from.pipeline, from.model, to.pipeline, to.model);
}

void store_note_made_check(Store *store, SeriesKey key, const char *name)
{
    query_integer(store, "note_made_check", "sss", key.pipeline, key.model, name);
}

bool store_check_was_made(Store *store, SeriesKey key, const char *name)
{
    return query_integer(store, "check_was_made", "sss", key.pipeline, key.model, name);
}
