#include "reports/render/web/data.h"

#include "reports/profiles/nature.h"
#include "reports/render/words.h"
#include "schema/metric.h"

typedef struct {
    const ProfileDifference *profile;
    gint64 finding;
    guint next; /* frame */
} Flame;

/* Without its outer namespaces, which would fill a narrow frame. */
static const char *label_of(const char *name)
{
    const char *last = name;
    const char *label = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 && g_str_has_prefix(at, "::")) {
            label = last;
            last = at + strlen("::");
        }
    }
    return label;
}

/* A page may have no style of its own, so a width is three classes: its digits, in thousandths of
 * the caller's width. A frame that is thinner than that is NULL. */
static json_t *data_of_frame(Flame *flame, const FrameChange *frame, double callers)
{
    int width = MIN((int)(1000 * frame->after / callers), 1000);
    g_autofree char *classes =
        g_strdup_printf("a%d b%d c%d heat%d", width / 100, width / 10 % 10, width % 10,
                        frame_heat(flame->profile, frame->before, frame->after));
    g_autofree char *anchor =
        g_strdup_printf("frame-%" G_GINT64_FORMAT "-%u", flame->finding, flame->next);
    const GPtrArray *frames = flame->profile->frames;
    g_autoptr(json_t) callees = json_array();
    while (flame->next < frames->len &&
           ((const FrameChange *)frames->pdata[flame->next])->depth > frame->depth) {
        json_t *callee = data_of_frame(flame, frames->pdata[flame->next++], frame->after);
        if (callee)
            json_array_append_new(callees, callee);
    }
    if (width == 0)
        return NULL;
    return json_pack("{so so ss ss so so so sO}", "name", json_text(frame->name), "label",
                     json_text(label_of(frame->name)), "classes", classes, "anchor", anchor,
                     "before", json_figure(frame->before), "after", json_figure(frame->after),
                     "delta", json_figure(frame->after - frame->before), "callees", callees);
}

json_t *data_of_profile(const ProfileDifference *profile, gint64 finding)
{
    if (!profile)
        return json_null();
    g_autoptr(json_t) json = profile_difference_to_json(profile);
    json_t *functions = json_object_get(json, "functions");
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionChange *function = profile->functions->pdata[i];
        g_autofree char *cause = words_factors(function);
        json_object_update_new(json_array_get(functions, i),
                               json_pack("{so so}", "cause", json_text(cause), "delta",
                                         json_figure(function->after - function->before)));
    }
    g_autofree char *heading = words_profile(profile);
    FrameChange root = {0, *profile->pass ? profile->pass : "The whole run", profile->before,
                        profile->after};
    json_t *flame = profile->frames->len
                        ? data_of_frame(&(Flame){profile, finding, 0}, &root, profile->after)
                        : json_null();
    return json_pack("{ss so so sO so sb so sI}", "spent", metric_base(profile->metric), "nature",
                     json_text(profile_nature_text(profile)), "heading", json_text(heading),
                     "functions", functions, "advice", json_text(profile->advice), "has_base",
                     profile_has_base(profile), "flame", flame, "finding", (json_int_t)finding);
}
