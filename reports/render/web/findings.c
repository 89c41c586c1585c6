#include "reports/render/web/data.h"

#include "reports/render/json.h"
#include "reports/render/web/listing.h"
#include "reports/render/words.h"
#include "schema/base/each.h"

enum {
    CASES_ON_A_PAGE = 20
};

static json_t *data_of_row(const FindingView *view)
{
    g_autofree char *headline = words_headline(view->finding);
    json_t *data = finding_facts_to_json(view->finding);
    json_object_update_new(
        data, json_pack("{so so si so}", "name", json_text(headline), "lead",
                        view->has_lead ? data_of_change(&view->lead) : json_null(), "other_cases",
                        view->other_cases, "traced_to", json_text(view->traced_to)));
    json_object_update_new(data, json_pack("{so sb}", "decided_by", json_text(view->decided_by),
                                           "is_sure", view->cause.is_sure));
    return data;
}

json_t *data_of_findings(const GPtrArray *findings)
{
    json_t *list = json_array();
    FOR_EACH (const Finding, finding, findings) {
        FindingView view = finding_view(finding);
        json_array_append_new(list, data_of_row(&view));
    }
    return list;
}

/* Each step's bar shows what was left of the first range. */
static json_t *data_of_steps(const GArray *steps, const GPtrArray *tried,
                             const GPtrArray *histories)
{
    json_t *list = json_array();
    guint cleared = 0;
    for (guint i = 0; i < steps->len; i++) {
        const BisectionStep *step = &g_array_index(steps, BisectionStep, i);
        double scale = 100.0 / g_array_index(steps, BisectionStep, 0).commits;
        json_t *data = data_of_revision(tried->pdata[i]);
        json_object_update_new(
            data,
            json_pack("{si ss so s{sf sf sf}}", "commits", step->commits, "outcome", step->outcome,
                      "value", json_figure(histories_value_at(histories, step->hash)), "bar", "x",
                      scale * cleared, "width", scale * step->commits, "tried",
                      scale * (cleared + step->position - 0.5)));
        json_array_append_new(list, data);
        cleared += g_str_equal(step->outcome, "good") ? step->position : 0;
    }
    return list;
}

json_t *data_of_finding(const Finding *finding, const GPtrArray *tried, const GPtrArray *histories,
                        const json_t *query)
{
    FindingView view = finding_view(finding);
    g_auto(FindingCases) found = finding_cases(&view);
    json_t *cases = json_array();
    FOR_EACH_VALUE (const CaseView, one, found.cases)
        json_array_append_new(cases, data_of_case(one));
    g_autofree char *reproduce = words_reproduce(finding);
    json_t *data = data_of_row(&view);
    json_object_update_new(
        data, json_pack("{so sb so so so so}", "cases", listing_new(cases, query, CASES_ON_A_PAGE),
                        "names_metrics", found.has_other_metrics, "waterfall",
                        data_of_waterfall(found.sums), "contributors",
                        contributors_to_json(finding), "reproduce", json_text(reproduce), "steps",
                        data_of_steps(finding->steps, tried, histories)));
    return data;
}
