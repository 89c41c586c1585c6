/* The list of findings, and one finding. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/chart.h"
#include "reports/render/web/findings.h"
#include "reports/render/web/listing.h"
#include "schema/metric.h"
#include "schema/store/browse.h"
#include "schema/store/steps.h"

#include <math.h>

enum {
    FINDINGS_ON_A_PAGE = 50,
    LISTED_COMMITS = 15,
};

json_t *view_findings(const Project *project, const json_t *query, GError **error)
{
    const char *state = json_get_text(query, "state");
    FindingQuery wanted = {.pipeline = (char *)json_get_text(query, "pipeline"),
                           .pass = (char *)json_get_text(query, "pass"),
                           .state = (char *)(state ? state : "open"),
                           .kind = (char *)json_get_text(query, "kind")};
    g_autoptr(Report) report = answer_findings(project, &wanted, WHOLE_LIST, error);
    if (!report)
        return NULL;
    json_t *rows = findings_briefs(report->findings);
    g_autoptr(json_t) notes = findings_briefs(report->notes);
    json_array_extend(rows, notes);
    return json_pack("{ss so so so so}", "shown", wanted.state, "states",
                     json_from_words(FINDING_STATES), "kinds", json_from_words(FINDING_KINDS),
                     "pipelines", store_pipelines(project->store), "findings",
                     listing_new(rows, query, FINDINGS_ON_A_PAGE));
}

static double value_at(const GPtrArray *histories, const char *hash)
{
    for (guint i = histories->len; i-- > 0;) {
        const GArray *points = ((const SeriesHistory *)histories->pdata[i])->points;
        for (guint at = 0; at < points->len; at++)
            if (g_strcmp0(g_array_index(points, Point, at).hash, hash) == 0)
                return g_array_index(points, Point, at).value;
    }
    return NAN;
}

/* A series that starts at the finding has no step to show. For a new exponent the pass's cost has
 * it, and for a new pass the total. */
static GPtrArray *series_with_step(const Project *project, const Finding *finding,
                                   SeriesFilter *filter)
{
    const Change *lead = finding_judged_lead(finding);
    if (!lead || !*lead->metric)
        return histories_new();
    const SeriesFilter choices[] = {
        {lead->pipeline, lead->model, lead->pass, lead->metric},
        {lead->pipeline, lead->model, lead->pass,
         g_str_equal(lead->metric, GROWTH) ? INSTRUCTIONS : lead->metric},
        {lead->pipeline, lead->model, TOTAL, lead->metric},
    };
    for (guint i = 0; i < G_N_ELEMENTS(choices); i++) {
        *filter = choices[i];
        g_autoptr(GPtrArray) histories = store_histories(project->store, filter, false, WHOLE_LIST);
        if (!isnan(value_at(histories, finding->good)))
            return g_steal_pointer(&histories);
    }
    return histories_new();
}

/* The finding's own mark is its commit, or its base if that commit is in no history. */
static json_t *describe_history(const Project *project, const Finding *finding,
                                const SeriesFilter *filter, const GPtrArray *histories)
{
    json_t *chart = part_marked(chart_of_series(histories), project, filter);
    json_t *mark = finding->origin >= ORIGIN_SIDE
                       ? json_pack("{ss ss so}", "kind", "baseline", "name", "base", "hash",
                                   json_text(finding->good))
                       : json_pack("{sI ss ss so}", "id", (json_int_t)finding->id, "kind",
                                   FINDING_KINDS[finding->kind], "state",
                                   FINDING_STATES[finding->state], "hash", json_text(finding->bad));
    json_array_insert_new(json_object_get(chart, "marks"), 0, mark);
    return chart;
}

/* Each step gets its figure, and a bar that shows what was left of the first range. */
static json_t *describe_steps(const Project *project, gint64 id, const GPtrArray *histories)
{
    json_t *steps = store_steps(project->store, id);
    double whole = json_number_value(json_object_get(json_array_get(steps, 0), "commits"));
    double cleared = 0;
    size_t i;
    json_t *step;
    json_array_foreach (steps, i, step) {
        double commits = json_number_value(json_object_get(step, "commits"));
        double position = json_number_value(json_object_get(step, "position"));
        json_object_update_new(
            step, json_pack("{so s{sf sf sf}}", "value",
                            json_figure(value_at(histories, json_get_text(step, "hash"))), "bar",
                            "x", 100 * cleared / whole, "width", 100 * commits / whole, "tried",
                            100 * (cleared + position - 0.5) / whole));
        cleared += g_str_equal(json_get_text(step, "outcome"), "good") ? position : 0;
    }
    return steps;
}

json_t *view_finding(const Project *project, const json_t *query, GError **error)
{
    const char *number = json_get_text(query, "id");
    gint64 id = 0;
    g_ascii_string_to_signed(number, 10, 1, G_MAXINT64, &id, NULL);
    g_autoptr(Finding) finding = store_finding(project->store, id);
    if (!finding) {
        if (store_check(project->store, error))
            g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "there is no finding %s", number);
        return NULL;
    }
    SeriesFilter filter = {0};
    g_autoptr(GPtrArray) histories = series_with_step(project, finding, &filter);
    json_t *view = findings_whole(finding, query);
    json_object_update_new(
        view, json_pack("{so so so s{so so} so sb}", "commit", part_revision(project, finding->bad),
                        "commits",
                        listing_first(store_finding_commits(project->store, id), LISTED_COMMITS),
                        "chart", describe_history(project, finding, &filter, histories), "charted",
                        "pass", json_text(filter.pass), "metric", json_text(filter.metric), "steps",
                        describe_steps(project, id, histories), "takes_writes",
                        project->config->api.token.value != NULL));
    return view;
}
