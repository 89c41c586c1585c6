#include "reports/render/json.h"

#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/store/histories.h"

#include <math.h>

json_t *change_to_json(const Change *row)
{
    double change = change_fraction(row);
    double spread = row->before > 0 ? row->margin / row->before : NAN;
    json_t *interval =
        isfinite(spread) ? json_pack("[ff]", change - spread, change + spread) : json_null();
    return json_pack("{so so so so* so* so so so so so so so so}", "pipeline",
                     json_name(row->pipeline), "model", json_name(row->model), "pass",
                     json_name(row->pass), "former_pass",
                     row->former_pass ? json_text(row->former_pass) : NULL, "names_only",
                     row->threshold == NAMES_ONLY ? json_true() : NULL, "metric",
                     json_name(row->metric), "before", json_figure(row->before), "after",
                     json_figure(row->after), "change", json_figure(change), "interval", interval,
                     "total", json_figure(row->total), "share", json_figure(change_share(row)),
                     "threshold", json_figure(row->threshold > 0 ? row->threshold : NAN));
}

static json_t *range_to_json(const char *good, const char *bad)
{
    return json_pack("{so so}", "from", json_text(good), "to", json_text(bad));
}

json_t *contributors_to_json(const Finding *finding)
{
    json_t *list = json_array();
    FOR_EACH (const Contributor, part, finding->contributors)
        json_array_append_new(list, json_pack("{so so so sf}", "commit",
                                              json_text(part->subject ? part->bad : NULL), "range",
                                              range_to_json(part->good, part->bad), "subject",
                                              json_text(part->subject), "share", part->change));
    return list;
}

json_t *finding_facts_to_json(const Finding *finding)
{
    bool proven = finding->proven;
    return json_pack(
        "{sI ss ss ss so so so so sb so so so so so}", "id", (json_int_t)finding->id, "kind",
        FINDING_KINDS[finding->kind], "state", FINDING_STATES[finding->state], "origin",
        FINDING_ORIGINS[finding->origin], "commit", json_text(proven ? finding->bad : NULL),
        "range", range_to_json(finding->good, finding->bad), "subject",
        json_text(proven ? finding->subject : NULL), "author",
        json_text(proven ? finding->author : NULL), "bisecting", finding->unfinished, "message",
        json_text(words_message(finding)), "reason", json_text(finding->reason), "fixed_by",
        json_text(finding->fix_proven ? finding->fixed_at : NULL), "fixed_at",
        json_text(finding->fixed_at), "opened", json_time(finding->opened));
}

json_t *finding_to_json(const Finding *finding)
{
    static const Change NOTHING = {.before = NAN, .after = NAN, .total = NAN};
    json_t *json = finding_facts_to_json(finding);
    const Change *lead = finding_lead(finding);
    const char *traced_to = finding_view(finding).traced_to;
    Change named;
    if (traced_to && lead->threshold != NAMES_ONLY) {
        named = *lead;
        named.pass = (char *)traced_to;
        named.threshold = NAMES_ONLY;
        lead = &named;
    }
    json_object_update_new(json, change_to_json(lead ? lead : &NOTHING));
    json_t *rest = json_array();
    FOR_EACH (const Change, row, finding->series)
        if (row != lead)
            json_array_append_new(rest, change_to_json(row));
    json_object_set_new(json, "contributors", contributors_to_json(finding));
    json_object_set_new(json, "series", rest);
    json_object_update_new(json, finding->profile ? profile_difference_to_json(finding->profile)
                                                  : json_pack("{s[] sn}", "functions", "profile"));
    json_object_update_new(json, explanation_to_json(finding->explanation));
    return json;
}

json_t *findings_to_json(const GPtrArray *findings)
{
    json_t *list = json_array();
    FOR_EACH (const Finding, finding, findings)
        json_array_append_new(list, finding_to_json(finding));
    return list;
}

json_t *report_to_json(const Report *report)
{
    json_t *json =
        json_pack("{so* ss*}", "revision", report->revision ? json_text(report->revision) : NULL,
                  "status", report->status);
    if (report->verdict)
        json_object_update_new(json, verdict_to_json(report->verdict));
    json_object_set_new(json, "findings", findings_to_json(report->findings));
    json_object_set_new(json, "notes", findings_to_json(report->notes));
    return json;
}

static char *name_or_empty(const json_t *json, const char *key)
{
    return (char *)(json_get_text(json, key) ? json_get_text(json, key) : "");
}

static double figure(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static void add_change(Finding *finding, const json_t *json)
{
    Change row = {.pipeline = name_or_empty(json, "pipeline"),
                  .model = name_or_empty(json, "model"),
                  .pass = name_or_empty(json, "pass"),
                  .former_pass = (char *)json_get_text(json, "former_pass"),
                  .metric = name_or_empty(json, "metric"),
                  .before = figure(json_object_get(json, "before")),
                  .after = figure(json_object_get(json, "after")),
                  .total = figure(json_object_get(json, "total")),
                  .threshold = json_number_value(json_object_get(json, "threshold"))};
    if (json_is_true(json_object_get(json, "names_only")))
        row.threshold = NAMES_ONLY;
    double highest = figure(json_array_get(json_object_get(json, "interval"), 1));
    row.margin = (highest - change_fraction(&row)) * row.before;
    if (*row.pipeline)
        g_ptr_array_add(finding->series, change_copy(&row));
}

static Finding *finding_from_json(const json_t *json)
{
    const json_t *range = json_object_get(json, "range");
    Finding *finding = finding_new(name_index(FINDING_KINDS, json_get_text(json, "kind")),
                                   json_get_text(range, "from"), json_get_text(range, "to"));
    finding->id = json_integer_value(json_object_get(json, "id"));
    finding->state = name_index(FINDING_STATES, json_get_text(json, "state"));
    finding->origin = name_index(FINDING_ORIGINS, json_get_text(json, "origin"));
    finding->proven = json_get_text(json, "commit");
    finding->unfinished = json_is_true(json_object_get(json, "bisecting"));
    finding->subject = g_strdup(json_get_text(json, "subject"));
    finding->author = g_strdup(json_get_text(json, "author"));
    finding->message = g_strdup(json_get_text(json, "message"));
    finding->reason = g_strdup(json_get_text(json, "reason"));
    finding->fixed_at = g_strdup(json_get_text(json, "fixed_at"));
    finding->fix_proven = json_get_text(json, "fixed_by");
    finding->profile = profile_difference_from_json(json);
    finding->explanation = explanation_from_json(json);
    add_change(finding, json);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(json, "series"), i, row)
        add_change(finding, row);
    return finding;
}

Report *report_from_alert(const json_t *payload)
{
    Report *report = report_new();
    report->revision = g_strdup(json_get_text(payload, "commit"));
    report->problem = g_strdup(json_get_text(payload, "detail"));
    if (!report->problem && g_strcmp0(json_get_text(payload, "state"), "error") == 0)
        report->problem = g_strdup("the job was cancelled");
    report->verdict = verdict_from_json(payload);
    size_t i;
    json_t *json;
    json_array_foreach (json_object_get(payload, "findings"), i, json)
        g_ptr_array_add(report->findings, finding_from_json(json));
    return report;
}

/* `revisions` keeps what the points of one revision share, by hash. */
static json_t *point_to_json(const HistoryPoint *point, double value, int repeats,
                             json_t *revisions)
{
    json_t *shared = json_object_get(revisions, point->hash);
    if (!shared) {
        shared = json_pack("[ooo]", json_text(point->hash), json_text(point->subject),
                           json_time(point->committed));
        json_object_set_new_nocheck(revisions, point->hash, shared);
    }
    json_t *json = json_object();
    json_object_set_nocheck(json, "revision", json_array_get(shared, 0));
    json_object_set_nocheck(json, "subject", json_array_get(shared, 1));
    json_object_set_nocheck(json, "committed", json_array_get(shared, 2));
    json_object_set_new_nocheck(json, "value", json_figure(value));
    json_object_set_new_nocheck(json, "repeats", json_integer(repeats));
    return json;
}

static json_t *points_to_json(const GArray *points, json_t *revisions)
{
    json_t *list = json_array();
    FOR_EACH_VALUE (const HistoryPoint, point, points) {
        if (point->former_repeats > 0)
            json_array_append_new(
                list, point_to_json(point, point->former_value, point->former_repeats, revisions));
        json_t *json = point_to_json(point, point->value, point->repeats, revisions);
        if (point->starts_toolchain)
            json_object_set_new(json, "new_toolchain", json_true());
        json_array_append_new(list, json);
    }
    return list;
}

json_t *histories_to_json(const GPtrArray *histories)
{
    g_autoptr(json_t) revisions = json_object();
    json_t *list = json_array();
    FOR_EACH (const SeriesHistory, history, histories)
        json_array_append_new(
            list, json_pack("{so so so so so so si so}", "pipeline", json_text(history->pipeline),
                            "model", json_text(history->model), "pass", json_name(history->pass),
                            "metric", json_text(history->metric), "counters",
                            json_text(history->counters), "machine", json_text(history->machine),
                            "definition_number", history->definition_number, "points",
                            points_to_json(history->points, revisions)));
    return list;
}
