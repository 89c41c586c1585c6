#include "reports/render/web/findings.h"

#include "reports/render/report.h"
#include "reports/render/web/changes.h"
#include "reports/render/web/listing.h"
#include "reports/render/web/sums.h"
#include "schema/each.h"
#include "schema/result.h"

#include <math.h>

enum {
    CASES_ON_A_PAGE = 20
};

/* The store keeps no verdict, but a finding holds a pass only if it moved, or wavered. */
static Change with_verdict(const Finding *finding, const Change *stored)
{
    Change row = *stored;
    bool has_moved = finding->kind != FINDING_UNSTABLE && fabs(change_delta(&row)) >= row.threshold;
    row.direction = !has_moved               ? DIRECTION_UNDECIDED
                    : row.after > row.before ? DIRECTION_SLOWER
                                             : DIRECTION_FASTER;
    return row;
}

json_t *findings_brief(const Finding *finding)
{
    const Change *lead = finding_judged_lead(finding);
    Change row = lead ? with_verdict(finding, lead) : (Change){0};
    g_autofree char *headline = words_headline(finding);
    return json_pack(
        "{sI ss ss ss so so sb sb so so so so so si so so}", "id", (json_int_t)finding->id, "kind",
        FINDING_KINDS[finding->kind], "state", FINDING_STATES[finding->state], "origin",
        FINDING_ORIGINS[finding->origin], "good", json_text(finding->good), "bad",
        json_text(finding->bad), "proven", finding->proven, "bisecting", finding->unfinished,
        "subject", json_text(finding->subject), "author", json_text(finding->author), "opened",
        json_time(finding->opened), "name", json_text(headline), "lead",
        lead ? changes_row(&row) : json_null(), "other_cases",
        lead ? finding_count_cases(finding) - 1 : 0, "message", json_text(finding->message),
        "traced_to", json_text(lead == finding_lead(finding) ? NULL : finding_lead(finding)->pass));
}

json_t *findings_briefs(const GPtrArray *findings)
{
    json_t *list = json_array();
    FOR_EACH (const Finding, finding, findings)
        json_array_append_new(list, findings_brief(finding));
    return list;
}

/* A list of Movements for each case and metric, each with its total first. */
static GPtrArray *group_by_case(const Finding *finding)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Change, stored, finding->series) {
        if (stored->threshold == NAMES_ONLY)
            continue;
        char *key = g_strjoin("\n", stored->pipeline, stored->model, stored->metric, NULL);
        GPtrArray *group = g_hash_table_lookup(index, key);
        if (!group)
            g_ptr_array_add(groups, group = change_list_new());
        g_hash_table_insert(index, key, group);
        Change row = with_verdict(finding, stored);
        g_ptr_array_insert(group, *row.pass ? -1 : 0, change_copy(&row));
    }
    return groups;
}

static json_t *contributors_of(const Finding *finding)
{
    json_t *list = json_array();
    FOR_EACH (const Contributor, part, finding->contributors)
        json_array_append_new(
            list, json_pack("{so so sb so so}", "good", json_text(part->good), "bad",
                            json_text(part->bad), "proven", part->subject != NULL, "subject",
                            json_text(part->subject), "share", json_figure(part->change)));
    return list;
}

json_t *findings_whole(const Finding *finding, const json_t *query)
{
    const Change *lead = finding_judged_lead(finding);
    g_autoptr(GPtrArray) groups = group_by_case(finding);
    g_autoptr(PassSums) sums = pass_sums_new();
    json_t *cases = json_array();
    bool has_other_metrics = false;
    FOR_EACH (const GPtrArray, group, groups) {
        const Change *first = group->pdata[0];
        json_array_append_new(cases, changes_case(group));
        has_other_metrics |= !g_str_equal(first->metric, lead->metric);
        if (g_str_equal(first->metric, lead->metric) && *lead->metric && !*first->pass)
            pass_sums_add(sums, group);
    }
    g_autofree char *reproduce = words_reproduce(finding);
    json_t *json = findings_brief(finding);
    json_object_update_new(
        json,
        json_pack("{so sb so so so so so sb}", "cases", listing_new(cases, query, CASES_ON_A_PAGE),
                  "names_metrics", has_other_metrics, "waterfall", pass_sums_waterfall(sums),
                  "contributors", contributors_of(finding), "reproduce", json_text(reproduce),
                  "reason", json_text(finding->reason), "fixed_at", json_text(finding->fixed_at),
                  "fix_proven", finding->fix_proven));
    return json;
}
