#include "schema/store/evidence.h"

#include "schema/each.h"
#include "schema/store/query.h"
#include "schema/store/revisions.h"

void store_add_evidence(Store *store, Evidence *evidence)
{
    evidence->id = query_integer(
        store, "add_evidence", "ssniinnnsssssns", FINDING_ORIGINS[evidence->origin],
        FINDING_KINDS[evidence->kind], evidence->is_end, store_revision_id(store, evidence->good),
        store_revision_id(store, evidence->bad), evidence->proven, evidence->unfinished,
        evidence->position, evidence->pipeline, evidence->model, evidence->machine, evidence->terms,
        evidence->check, (int)evidence->tries, evidence->message);
    int position = 0;
    FOR_EACH (const Change, row, evidence->changes)
        query_integer(store, "add_evidence_series", "insssdddddn", evidence->id, position++,
                      row->pass, row->former_pass, row->metric, row->before, row->after,
                      row->margin, row->total, row->threshold, row->leads);
}

void store_retire_evidence(Store *store, const Evidence *evidence)
{
    query_integer(store, "retire_evidence", "i", evidence->id);
}

void store_follow_evidence(Store *store, gint64 id, const char *hash)
{
    query_integer(store, "follow_evidence", "ii", id, store_revision_id(store, hash));
}

void store_finish_evidence(Store *store, const Evidence *evidence)
{
    query_integer(store, "finish_evidence", "i", evidence->id);
}

void store_set_dormant(Store *store, const char *pipeline, const char *model, bool is_dormant)
{
    query_integer(store, "set_dormant", "ssn", pipeline, model, is_dormant);
}

static void read_changes(Store *store, Evidence *evidence)
{
    sqlite3_stmt *row = query_rows(store, "evidence_series", "i", evidence->id);
    while (query_next(store, row)) {
        Change change = {.pipeline = g_strdup(evidence->pipeline),
                         .model = g_strdup(evidence->model),
                         .machine = g_strdup(evidence->machine),
                         .pass = column_copy(row, 0),
                         .former_pass = column_copy(row, 1),
                         .metric = column_copy(row, 2),
                         .before = column_real(row, 3),
                         .after = column_real(row, 4),
                         .margin = column_real(row, 5),
                         .total = column_real(row, 6),
                         .threshold = column_real(row, 7),
                         .leads = sqlite3_column_int(row, 8)};
        g_ptr_array_add(evidence->changes, g_memdup2(&change, sizeof change));
    }
}

static void add_one(Store *store, gint64 id, GPtrArray *list)
{
    for (sqlite3_stmt *row = query_rows(store, "evidence", "i", id); query_next(store, row);) {
        Evidence *evidence = evidence_new(name_index(FINDING_KINDS, column_text(row, 1)),
                                          column_text(row, 8), column_text(row, 9));
        evidence->id = id;
        evidence->origin = name_index(FINDING_ORIGINS, column_text(row, 0));
        evidence->is_end = sqlite3_column_int(row, 2);
        evidence_set_range(evidence, column_text(row, 3), column_text(row, 4));
        evidence->proven = sqlite3_column_int(row, 5);
        evidence->unfinished = sqlite3_column_int(row, 6);
        evidence->position = sqlite3_column_int(row, 7);
        evidence->machine = column_copy(row, 10);
        evidence->terms = column_copy(row, 11);
        evidence->is_dormant = sqlite3_column_int(row, 12);
        evidence->check = column_copy(row, 13);
        evidence->tries = sqlite3_column_int(row, 14);
        evidence->message = column_copy(row, 15);
        evidence->finding = sqlite3_column_int64(row, 16);
        if (evidence->finding)
            evidence->state = name_index(FINDING_STATES, column_text(row, 17));
        evidence->is_new = sqlite3_column_int(row, 18);
        evidence->followed_to = column_copy(row, 19);
        evidence->followed_position = sqlite3_column_int(row, 20);
        read_changes(store, evidence);
        g_ptr_array_add(list, evidence);
    }
}

static void add_all(Store *store, sqlite3_stmt *ids, GPtrArray *list)
{
    while (query_next(store, ids))
        add_one(store, sqlite3_column_int64(ids, 0), list);
}

static GPtrArray *read_sorted(Store *store, sqlite3_stmt *ids)
{
    GPtrArray *list = evidence_list_new();
    add_all(store, ids, list);
    evidence_sort(list);
    return list;
}

GPtrArray *store_branch_evidence(Store *store)
{
    return read_sorted(store, query_rows(store, "branch_evidence", ""));
}

GPtrArray *store_case_evidence(Store *store, FindingOrigin origin, SeriesKey key)
{
    return read_sorted(store, query_rows(store, "case_evidence", "sss", FINDING_ORIGINS[origin],
                                         key.pipeline, key.model));
}

GHashTable *store_imported_failures(Store *store)
{
    GHashTable *cases = series_table_new(NULL);
    for (sqlite3_stmt *row = query_rows(store, "imported_failures", ""); query_next(store, row);)
        series_table_put(cases,
                         (SeriesKey){.pipeline = column_text(row, 0),
                                     .model = column_text(row, 1),
                                     .machine = column_text(row, 2)},
                         NULL);
    return cases;
}

GPtrArray *store_side_evidence(Store *store, FindingOrigin origin, const char *const *hashes,
                               const char *good)
{
    g_autoptr(json_t) list = json_from_words(hashes);
    g_autofree char *text = json_to_text(list);
    return read_sorted(
        store, query_rows(store, "side_evidence", "sss", FINDING_ORIGINS[origin], text, good));
}

GPtrArray *store_finding_evidence(Store *store, gint64 finding)
{
    return read_sorted(store, query_rows(store, "finding_evidence", "i", finding));
}

GArray *store_unsettled(Store *store, FindingOrigin origin, GPtrArray *evidence)
{
    const char *name = FINDING_ORIGINS[origin];
    gint64 horizon = query_integer(store, "oldest_new_evidence", "s", name);
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(gint64));
    sqlite3_stmt *row = query_rows(store, "unsettled_findings", "si", name, horizon);
    while (query_next(store, row)) {
        gint64 id = sqlite3_column_int64(row, 0);
        g_array_append_val(findings, id);
        add_all(store, query_rows(store, "finding_evidence", "i", id), evidence);
    }
    add_all(store, query_rows(store, "loose_evidence", "si", name, horizon), evidence);
    evidence_sort(evidence);
    return findings;
}

gint64 store_last_unfinished(Store *store)
{
    return query_integer(store, "last_unfinished", "");
}

bool store_has_new_evidence(Store *store, FindingOrigin origin)
{
    return query_integer(store, "has_new_evidence", "s", FINDING_ORIGINS[origin]);
}

void store_link_evidence(Store *store, const Evidence *evidence, gint64 finding)
{
    query_integer(store, "link_evidence", "ii", evidence->id, finding);
}

void store_age_evidence(Store *store, FindingOrigin origin)
{
    query_integer(store, "age_evidence", "s", FINDING_ORIGINS[origin]);
}
