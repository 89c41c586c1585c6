/* All the cases of a pipeline at once. `revision` is as in ProfiledPair. */
#pragma once

#include "daemon/explain/profiles.h"
#include "schema/store/store.h"

/* Measures the head, and gives ranking_to_json() of the series' pass and metric. Takes the cases
 * that fail out of `cases`, and says so. */
json_t *corpus_rank(const ProfiledPair *pair, GPtrArray *cases, const Change *series,
                    GError **error);
/* As profile_take_pair(), but each is the sum over the cases. */
bool corpus_profile(const ProfiledPair *pair, const GPtrArray *cases, const Change *series,
                    Profile **before, Profile **after, GError **error);

/* Keeps the last profile of a pipeline's pass, for the dashboard. `hash` may be NULL. */
bool corpus_keep(Store *store, const ProfileDifference *profile, const char *hash, GError **error);
/* NULL when there is none. `*facts` then gets its {"revision", "created"}. */
ProfileDifference *corpus_kept(Store *store, const char *pipeline, const char *pass,
                               const char *metric, json_t **facts);
