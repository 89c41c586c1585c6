/* A Profile's JSON only carries it out of the measuring process, so it is made of short lists. A
 * difference's JSON is documented, and stored. */
#include "schema/profile.h"

#include "schema/base/each.h"
#include "schema/base/error.h"

#include <math.h>

static json_t *function_to_json(const ProfileFunction *function)
{
    json_t *lines = json_array();
    for (guint i = 0; i < function->lines->len; i++) {
        const ProfileLine *line = &g_array_index(function->lines, ProfileLine, i);
        json_array_append_new(lines, json_pack("[Iioo]", (json_int_t)line->file, line->line,
                                               json_figure(round(line->own)),
                                               json_figure(round(line->in_libraries))));
    }
    return json_pack("[obooo]", json_text(function->name), function->is_library,
                     json_figure(function->calls), json_figure(round(function->cost)), lines);
}

json_t *profile_to_json(const Profile *profile)
{
    json_t *files = json_array();
    FOR_EACH (const char, file, profile->files)
        json_array_append_new(files, json_text(file));
    json_t *functions = json_array();
    FOR_EACH (const ProfileFunction, function, profile->functions)
        json_array_append_new(functions, function_to_json(function));
    json_t *frames = json_array();
    for (guint i = 0; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        json_array_append_new(frames, json_pack("[iioo]", frame->parent, frame->function,
                                                json_figure(round(frame->own)),
                                                json_figure(round(frame->calls))));
    }
    json_t *parts = json_array();
    for (guint i = 0; i < PARTS; i++)
        json_array_append_new(parts, json_figure(round(profile->parts[i])));
    return json_pack("{so so so so so}", "parts", parts, "files", files, "functions", functions,
                     "frames", frames, "advice", json_text(profile->advice));
}

static double number_at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static void add_function(Profile *profile, const json_t *json)
{
    ProfileFunction *function = profile_add_function(
        profile, json_string_value(json_array_get(json, 0)), json_is_true(json_array_get(json, 1)));
    function->calls = number_at(json, 2);
    function->cost = number_at(json, 3);
    size_t i;
    json_t *item;
    json_array_foreach (json_array_get(json, 4), i, item) {
        ProfileLine line = {(guint)number_at(item, 0), (int)number_at(item, 1), number_at(item, 2),
                            number_at(item, 3)};
        g_array_append_val(function->lines, line);
    }
}

Profile *profile_from_json(const json_t *json, GError **error)
{
    if (json_array_size(json_object_get(json, "frames")) == 0) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "cannot read the profile");
        return NULL;
    }
    Profile *profile = profile_new();
    profile->advice = g_strdup(json_get_text(json, "advice"));
    size_t i;
    json_t *item;
    for (i = 0; i < PARTS; i++)
        profile->parts[i] = number_at(json_object_get(json, "parts"), i);
    json_array_foreach (json_object_get(json, "files"), i, item)
        g_ptr_array_add(profile->files, g_strdup(json_string_value(item)));
    json_array_foreach (json_object_get(json, "functions"), i, item)
        add_function(profile, item);
    g_array_set_size(profile->frames, 0);
    json_array_foreach (json_object_get(json, "frames"), i, item) {
        ProfileFrame frame = {(guint)number_at(item, 0), (guint)number_at(item, 1),
                              number_at(item, 2), number_at(item, 3)};
        g_array_append_val(profile->frames, frame);
    }
    return profile;
}

static json_t *change_to_json(const FunctionChange *change)
{
    return json_pack(
        "{so so so so so so so so so so sb sb so}", "name", json_text(change->name), "former_name",
        json_text(change->former_name), "before", json_figure(change->before), "after",
        json_figure(change->after), "calls_before", json_figure(change->calls_before),
        "calls_after", json_figure(change->calls_after), "caller", json_text(change->caller),
        "library", json_text(change->library), "file", json_text(change->file), "line",
        change->file ? json_integer(change->line) : json_null(), "touched", change->is_touched,
        "edited", change->is_edited, "link", json_text(change->link));
}

json_t *profile_difference_to_json(const ProfileDifference *difference)
{
    json_t *functions = json_array();
    FOR_EACH (const FunctionChange, change, difference->functions)
        json_array_append_new(functions, change_to_json(change));
    return json_pack("{so s{so so so so so so so so}}", "functions", functions, "profile",
                     "pipeline", json_text(difference->pipeline), "model",
                     json_text(difference->model), "pass", json_name(difference->pass), "metric",
                     json_text(difference->metric), "before", json_figure(difference->before),
                     "after", json_figure(difference->after), "advice",
                     json_text(difference->advice), "nature", json_text(difference->nature));
}

static char *text_of(const json_t *object, const char *key)
{
    return g_strdup(json_get_text(object, key));
}

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static FunctionChange *change_from_json(const json_t *json)
{
    FunctionChange change = {.name = text_of(json, "name"),
                             .former_name = text_of(json, "former_name"),
                             .before = number_of(json, "before"),
                             .after = number_of(json, "after"),
                             .calls_before = number_of(json, "calls_before"),
                             .calls_after = number_of(json, "calls_after"),
                             .caller = text_of(json, "caller"),
                             .library = text_of(json, "library"),
                             .file = text_of(json, "file"),
                             .line = (int)number_of(json, "line"),
                             .is_touched = json_is_true(json_object_get(json, "touched")),
                             .is_edited = json_is_true(json_object_get(json, "edited")),
                             .link = text_of(json, "link")};
    return g_memdup2(&change, sizeof change);
}

ProfileDifference *profile_difference_from_json(const json_t *json)
{
    const json_t *facts = json_object_get(json, "profile");
    if (!json_is_object(facts))
        return NULL;
    ProfileDifference *difference = profile_difference_new();
    difference->pipeline = text_of(facts, "pipeline");
    difference->model = text_of(facts, "model");
    difference->pass = json_get_text(facts, "pass") ? text_of(facts, "pass") : g_strdup("");
    difference->metric = text_of(facts, "metric");
    difference->before = number_of(facts, "before");
    difference->after = number_of(facts, "after");
    difference->nature = text_of(facts, "nature");
    difference->advice = text_of(facts, "advice");
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "functions"), i, item)
        g_ptr_array_add(difference->functions, change_from_json(item));
    return difference;
}

json_t *profile_frames_to_json(const ProfileDifference *difference)
{
    json_t *frames = json_array();
    FOR_EACH (const FrameChange, frame, difference->frames)
        json_array_append_new(frames,
                              json_pack("[iooo]", frame->depth, json_text(frame->name),
                                        json_figure(frame->before), json_figure(frame->after)));
    return frames;
}

void profile_frames_from_json(ProfileDifference *difference, const json_t *json)
{
    size_t i;
    json_t *item;
    json_array_foreach (json, i, item) {
        FrameChange frame = {(guint)number_at(item, 0),
                             g_strdup(json_string_value(json_array_get(item, 1))),
                             number_at(item, 2), number_at(item, 3)};
        g_ptr_array_add(difference->frames, g_memdup2(&frame, sizeof frame));
    }
}
