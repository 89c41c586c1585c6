#include "schema/store/profiles.h"

#include "schema/store/query.h"

void store_set_profile(Store *store, gint64 finding, const ProfileDifference *profile)
{
    g_autoptr(json_t) functions = profile_difference_to_json(profile);
    g_autoptr(json_t) frames = profile_frames_to_json(profile);
    g_autofree char *functions_text = json_to_text(functions);
    g_autofree char *frames_text = json_to_text(frames);
    query_integer(store, "set_profile", "iss", finding, functions_text, frames_text);
}

static json_t *read_json(Store *store, const char *query, gint64 finding)
{
    g_autofree char *text = query_text(store, query, "i", finding);
    return text ? json_loads(text, 0, NULL) : NULL;
}

ProfileDifference *store_profile(Store *store, gint64 finding)
{
    g_autoptr(json_t) json = read_json(store, "profile_functions", finding);
    return profile_difference_from_json(json);
}

void store_read_frames(Store *store, gint64 finding, ProfileDifference *profile)
{
    g_autoptr(json_t) json = read_json(store, "profile_frames", finding);
    profile_frames_from_json(profile, json);
}
