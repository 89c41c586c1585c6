#include "reports/render/web/data.h"

#include "reports/render/json.h"
#include "reports/render/web/listing.h"

#include <math.h>

enum {
    PASSES_UNDER_A_CASE = 3
};

const char *data_of_sign(Sign sign)
{
    static const char *const NAMES[] = {[SIGN_NOISE] = "noise",
                                        [SIGN_UNCONFIRMED] = "unconfirmed",
                                        [SIGN_WORSE] = "slower",
                                        [SIGN_BETTER] = "faster"};
    return NAMES[sign];
}

json_t *data_of_change(const ChangeView *view)
{
    const Change *change = &view->change;
    json_t *data = change_to_json(change);
    json_object_update_new(
        data,
        json_pack("{so so so so so ss sf si si}", "name", json_text(change->pass), "former_pass",
                  json_name(change->former_pass), "delta", json_figure(change_delta(change)),
                  "margin", json_figure(change->margin / change->before), "part",
                  json_figure(change->before / change->total), "sign", data_of_sign(view->sign),
                  "weight", view->weight, "cases", view->cases, "moved_cases", view->moved_cases));
    return data;
}

json_t *data_of_case(const CaseView *view)
{
    json_t *passes = json_array();
    FOR_EACH_VALUE (const ChangeView, pass, view->passes)
        json_array_append_new(passes, data_of_change(pass));
    const Change *first = &view->first.change;
    g_autofree char *name = g_strjoin(" ", first->pipeline, first->model, NULL);
    json_t *data = data_of_change(&view->first);
    json_object_update_new(data, json_pack("{so so sf so}", "name", json_text(name), "machine",
                                           json_text(view->machine), "weight", view->weight,
                                           "passes", listing_first(passes, PASSES_UNDER_A_CASE)));
    return data;
}

typedef struct {
    double lowest;
    double highest;
} Axis;

static json_t *with_bar(json_t *row, double start, double delta, Axis axis)
{
    double scale = 100 / (axis.highest - axis.lowest);
    json_object_set_new(row, "bar",
                        json_pack("{sf sf sf}", "x",
                                  scale * (fmin(start, start + delta) - axis.lowest), "width",
                                  scale * fabs(delta), "zero", scale * -axis.lowest));
    return row;
}

json_t *data_of_waterfall(const PassSums *sums)
{
    g_autoptr(Waterfall) waterfall = waterfall_new(sums);
    if (!waterfall)
        return json_null();
    double whole = change_delta(&waterfall->total.change);
    Axis axis = {fmin(0, whole), fmax(0, whole)};
    double level = 0;
    FOR_EACH_VALUE (const ChangeView, pass, waterfall->passes) {
        level += change_delta(&pass->change);
        axis = (Axis){fmin(axis.lowest, level), fmax(axis.highest, level)};
    }
    json_t *passes = json_array();
    level = 0;
    FOR_EACH_VALUE (const ChangeView, pass, waterfall->passes) {
        double delta = change_delta(&pass->change);
        json_array_append_new(passes, with_bar(data_of_change(pass), level, delta, axis));
        level += delta;
    }
    double rest = waterfall->rest;
    g_autoptr(json_t) last = json_pack("{so so ss}", "delta", json_figure(rest), "share",
                                       json_figure(rest / waterfall->total.change.total), "sign",
                                       data_of_sign(SIGN_NOISE));
    return json_pack("{so sO? so sb}", "passes", passes, "rest",
                     rest != 0 ? with_bar(last, level, rest, axis) : NULL, "total",
                     with_bar(data_of_change(&waterfall->total), 0, whole, axis), "moved",
                     waterfall->has_moved);
}
