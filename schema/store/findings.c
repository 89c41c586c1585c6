#include "schema/store/findings.h"

#include "schema/base/each.h"
#include "schema/store/profiles.h"
#include "schema/store/query.h"
#include "schema/store/revisions.h"

void store_save_finding(Store *store, Finding *finding)
{
    const char *state = FINDING_STATES[finding->state];
    gint64 bad = store_revision_id(store, finding->bad);
    if (!finding->id)
        finding->id = query_integer(store, "add_finding", "sssi", FINDING_KINDS[finding->kind],
                                    state, FINDING_ORIGINS[finding->origin], bad);
    query_integer(store, "update_finding", "isiinnssin", finding->id, state,
                  store_revision_id(store, finding->good), bad, finding->proven,
                  finding->unfinished, finding->message, finding->reason,
                  store_revision_id(store, finding->fixed_at), finding->fix_proven);
    query_integer(store, "add_finding_revision", "ii", bad, finding->id);

    int position = 0;
    query_integer(store, "clear_finding_series", "i", finding->id);
    FOR_EACH (const Change, row, finding->series)
        query_integer(store, "add_finding_series", "insssssdddddns", finding->id, position++,
                      row->pipeline, row->model, row->pass, row->former_pass, row->metric,
                      row->before, row->after, row->margin, row->total, row->threshold, row->leads,
                      row->machine);
}

void store_set_contributors(Store *store, const Finding *finding)
{
    int position = 0;
    query_integer(store, "clear_contributors", "i", finding->id);
    FOR_EACH (const Contributor, part, finding->contributors)
        query_integer(store, "add_contributor", "insssd", finding->id, position++, part->good,
                      part->bad, part->subject, part->change);
}

void store_set_finding_revisions(Store *store, const Finding *finding, const GPtrArray *revisions)
{
    query_integer(store, "clear_finding_revisions", "i", finding->id);
    query_integer(store, "has_commits", "i", finding->id);
    FOR_EACH (const Revision, revision, revisions) {
        if (revision->subject)
            store_describe_revision(store, revision);
        query_integer(store, "add_finding_revision", "ii", store_revision_id(store, revision->hash),
                      finding->id);
    }
}

void store_announce_finding(Store *store, const Finding *finding, const char *announced)
{
    query_integer(store, "announce_finding", "is", finding->id, announced);
}

static void read_details(Store *store, Finding *finding)
{
    sqlite3_stmt *row = query_rows(store, "finding_series", "i", finding->id);
    while (query_next(store, row)) {
        Change change = {.pipeline = column_copy(row, 0),
                         .model = column_copy(row, 1),
                         .pass = column_copy(row, 2),
                         .former_pass = column_copy(row, 3),
                         .metric = column_copy(row, 4),
                         .before = column_real(row, 5),
                         .after = column_real(row, 6),
                         .margin = column_real(row, 7),
                         .total = column_real(row, 8),
                         .threshold = column_real(row, 9),
                         .leads = sqlite3_column_int(row, 10),
                         .machine = column_copy(row, 11)};
        g_ptr_array_add(finding->series, g_memdup2(&change, sizeof change));
    }
    row = query_rows(store, "finding_contributors", "i", finding->id);
    while (query_next(store, row))
        finding_add_contributor(finding, column_text(row, 0), column_text(row, 1),
                                column_text(row, 2), column_real(row, 3));
}

Finding *store_finding(Store *store, gint64 id)
{
    sqlite3_stmt *row = query_rows(store, "finding", "i", id);
    if (!query_next(store, row))
        return NULL;
    Finding *finding = finding_new(name_index(FINDING_KINDS, column_text(row, 0)),
                                   column_text(row, 1), column_text(row, 2));
    finding->id = id;
    finding->state = name_index(FINDING_STATES, column_text(row, 3));
    finding->origin = name_index(FINDING_ORIGINS, column_text(row, 4));
    finding->subject = column_copy(row, 5);
    finding->author = column_copy(row, 6);
    finding->proven = sqlite3_column_int(row, 7);
    finding->unfinished = sqlite3_column_int(row, 8);
    finding->message = column_copy(row, 9);
    finding->reason = column_copy(row, 10);
    finding->fixed_at = column_copy(row, 11);
    finding->fix_proven = sqlite3_column_int(row, 12);
    finding->announced = column_copy(row, 13);
    finding->opened = sqlite3_column_int64(row, 14);
    store_read_explanation(store, finding);
    read_details(store, finding);
    sqlite3_reset(row);
    return finding;
}

static GPtrArray *read_findings(Store *store, sqlite3_stmt *ids)
{
    GPtrArray *findings = findings_new();
    while (query_next(store, ids)) {
        Finding *finding = store_finding(store, sqlite3_column_int64(ids, 0));
        if (finding)
            g_ptr_array_add(findings, finding);
    }
    return findings;
}

GPtrArray *store_findings(Store *store, const FindingFilter *filter, Page page)
{
    g_autoptr(json_t) hashes = json_from_words(filter->revisions);
    g_autoptr(json_t) names = json_array();
    for (FindingOrigin origin = filter->first_origin; origin <= filter->last_origin; origin++)
        json_array_append_new(names, json_string(FINDING_ORIGINS[origin]));
    g_autofree char *revisions = filter->revisions ? json_to_text(hashes) : NULL;
    g_autofree char *origins = json_to_text(names);
    return read_findings(store, query_rows(store, "find_findings", "ssssssnn", revisions, origins,
                                           filter->state, filter->kind, filter->pipeline,
                                           filter->pass, page.limit, page.offset));
}

GPtrArray *store_findings_without_commits(Store *store)
{
    return read_findings(store, query_rows(store, "findings_without_commits", ""));
}

GPtrArray *store_findings_with_news(Store *store)
{
    return read_findings(store, query_rows(store, "findings_with_news", ""));
}

gint64 store_count_open_findings(Store *store)
{
    return query_integer(store, "count_open_findings", "");
}

void store_add_job_finding(Store *store, gint64 job, const Finding *finding)
{
    query_integer(store, "add_job_finding", "ii", job, finding->id);
}

gint64 store_job_of_finding(Store *store, const Finding *finding)
{
    return query_integer(store, "job_of_finding", "i", finding->id);
}

GPtrArray *store_job_findings(Store *store, gint64 job)
{
    GPtrArray *findings = read_findings(store, query_rows(store, "job_findings", "i", job));
    findings_sort(findings);
    return findings;
}
