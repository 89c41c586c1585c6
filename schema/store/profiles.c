#include "schema/store/profiles.h"

#include "schema/store/query.h"

/* Takes `json`. */
static char *text_of(json_t *json)
{
    g_autoptr(json_t) own = json;
    return json_to_text(own);
}

void store_set_profile(Store *store, const Finding *finding, const ProfileDifference *profile)
{
    g_autofree char *functions = profile ? text_of(profile_difference_to_json(profile)) : NULL;
    g_autofree char *frames = profile ? text_of(profile_frames_to_json(profile)) : NULL;
    query_integer(store, "set_profile", "issss", finding->id, finding->good, finding->bad,
                  functions, frames);
}

bool store_was_profiled(Store *store, const Finding *finding)
{
    return query_integer(store, "was_profiled", "iss", finding->id, finding->good, finding->bad);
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
