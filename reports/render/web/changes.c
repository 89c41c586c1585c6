#include "reports/render/web/changes.h"

#include "reports/render/web/listing.h"
#include "schema/each.h"
#include "schema/metric.h"

#include <math.h>

enum {
    PASSES_UNDER_A_CASE = 3
};

bool changes_is_noise(const Change *row)
{
    return !change_is_confirmed(row) && !(fabs(change_delta(row)) >= row->threshold);
}

static const char *verdict_of(const Change *row)
{
    if (!change_is_confirmed(row))
        return changes_is_noise(row) ? "noise" : "unconfirmed";
    return metric_loss(row->metric, row->direction == DIRECTION_SLOWER ? 1 : -1) > 0 ? "slower"
                                                                                     : "faster";
}

/* Confirmed changes come first and noise last, each by its size. */
static double weight_of(const Change *row)
{
    double size = fabs(change_share(row));
    return change_is_confirmed(row) + !changes_is_noise(row) +
           (isfinite(size) ? size / (1 + size) : 0);
}

json_t *changes_row(const Change *row)
{
    return json_pack("{so so so so so so so so so so so so ss sf}", "pipeline",
                     json_name(row->pipeline), "model", json_name(row->model), "pass",
                     json_name(row->pass), "former_pass", json_name(row->former_pass), "metric",
                     json_name(row->metric), "before", json_figure(row->before), "after",
                     json_figure(row->after), "delta", json_figure(change_delta(row)), "change",
                     json_figure(change_fraction(row)), "margin",
                     json_figure(row->margin / row->before), "share",
                     json_figure(change_share(row)), "part", json_figure(row->before / row->total),
                     "verdict", verdict_of(row), "weight", weight_of(row));
}

json_t *changes_case(const GPtrArray *changes)
{
    const Change *first = changes->pdata[0];
    double weight = weight_of(first);
    json_t *passes = json_array();
    FOR_EACH (const Change, pass, changes) {
        if (pass == first || changes_is_noise(pass))
            continue;
        json_array_append_new(passes, changes_row(pass));
        weight = fmax(weight, weight_of(pass));
    }
    listing_sort(passes);
    bool has_moved = !changes_is_noise(first) || json_array_size(passes) > 0;
    g_autofree char *name = g_strjoin(" ", first->pipeline, first->model, NULL);
    json_t *row = changes_row(first);
    json_object_update_new(row, json_pack("{so sf sb so}", "name", json_text(name), "weight",
                                          weight, "moved", has_moved, "passes",
                                          listing_first(passes, PASSES_UNDER_A_CASE)));
    return row;
}

bool changes_add_up(const char *metric)
{
    Unit unit = metric_find(metric)->unit;
    return unit == UNIT_COUNT || unit == UNIT_SECONDS;
}
