#include "reports/render/web/data.h"

#include "reports/render/web/listing.h"
#include "schema/base/each.h"

enum {
    ROWS_ON_A_PAGE = 50,
    LISTED_REMARKS = 20,
    LISTED_FINDINGS = 30,
};

json_t *data_of_names(GStrv names)
{
    json_t *list = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(list, json_pack("{so}", "name", json_text(*name)));
    return list;
}

json_t *data_of_metrics(const GPtrArray *metrics)
{
    json_t *list = json_array();
    FOR_EACH (const MetricCases, metric, metrics)
        json_array_append_new(list, json_pack("{so}", "name", json_text(metric->name)));
    return list;
}

static json_t *data_of_remarks(const GArray *remarks)
{
    json_t *list = json_array();
    FOR_EACH_VALUE (const Remark, remark, remarks)
        json_array_append_new(
            list, json_pack("{so so so so so so sb}", "pipeline", json_text(remark->pipeline),
                            "model", json_text(remark->model), "kind", json_text(remark->kind),
                            "pass", json_text(remark->pass), "check", json_text(remark->check),
                            "message", json_text(remark->message), "is_new", remark->is_new));
    return listing_first(list, LISTED_REMARKS);
}

/* Without a base nothing has changed, so the dearest comes first. */
static void add_row(json_t *rows, json_t *row, const ChangeView *change, const ComparisonView *view)
{
    if (!view->base)
        json_object_set_new(row, "weight", json_figure(change->change.after));
    json_array_append_new(rows, row);
}

static json_t *data_of_table(const ComparisonView *view, bool by_pass, const json_t *query)
{
    bool shows_all = g_strcmp0(json_get_text(query, "show"), "changed") != 0;
    json_t *rows = json_array();
    if (by_pass) {
        g_autoptr(GArray) passes = pass_sums_passes(view->sums);
        FOR_EACH_VALUE (const ChangeView, pass, passes)
            if (shows_all || pass->moved_cases > 0)
                add_row(rows, data_of_change(pass), pass, view);
    } else {
        FOR_EACH_VALUE (const CaseView, one, view->cases)
            if (shows_all || case_view_has_moved(one))
                add_row(rows, data_of_case(one), &one->first, view);
    }
    return listing_new(rows, query, ROWS_ON_A_PAGE);
}

static json_t *data_of_tree(const GArray *tree, double total)
{
    json_t *list = json_array();
    for (guint i = 0; tree && i < tree->len; i++) {
        const PassNode *node = &g_array_index(tree, PassNode, i);
        double change = node->inclusive == 0 ? 0 : node->inclusive / node->inclusive_before - 1;
        json_array_append_new(
            list, json_pack("{so si so so so so so}", "pass", json_text(node->pass), "indent",
                            1 + 16 * node->depth, "own", json_figure(node->own), "inclusive",
                            json_figure(node->inclusive), "change", json_figure(change),
                            "own_length", json_figure(100 * node->own / total), "length",
                            json_figure(100 * node->inclusive / total)));
    }
    return list;
}

static json_t *data_of_figures(const ComparisonView *view, const json_t *query)
{
    bool by_pass = g_strcmp0(json_get_text(query, "by"), "pass") == 0;
    ChangeView total = {0};
    bool has_total = pass_sums_total(view->sums, &total);
    json_t *counts = json_pack("{sb}", "has_machines", view->has_machines);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        json_object_set_new(counts, data_of_sign(sign), json_integer(view->signs[sign]));
    return json_pack(
        "{so so sb sb sb so so so so so si si so so so so}", "metrics",
        data_of_metrics(view->metrics), "metric", json_text(view->metric), "is_judged",
        view->is_judged, "has_base", view->base != NULL, "by_pass", by_pass, "total",
        has_total ? data_of_change(&total) : json_null(), "counts", counts, "waterfall",
        data_of_waterfall(view->sums), "table", data_of_table(view, by_pass, query), "tree",
        data_of_tree(view->tree, total.change.after), "compared", view->base ? view->compared : 0,
        "uncompared_count", view->uncompared->len, "uncompared", data_of_remarks(view->uncompared),
        "failures", data_of_remarks(view->failures), "unchecked", data_of_remarks(view->unchecked),
        "outputs", json_text(view->outputs));
}

json_t *data_of_comparison(const ComparisonView *view, const json_t *query)
{
    return json_pack("{sb so so si so so}", "is_merged", view->is_merged, "base",
                     data_of_revision(view->base), "head", data_of_revision(view->head), "distance",
                     view->distance, "findings",
                     listing_first(data_of_findings(view->findings), LISTED_FINDINGS), "figures",
                     data_of_figures(view, query));
}
