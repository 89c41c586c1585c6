/* Profiles one pass of one case on this machine, with the exact counter whichever counter judges.
 */
#pragma once

#include "daemon/build/repository.h"
#include "daemon/cases/cases.h"
#include "schema/finding.h"
#include "schema/profile.h"

/* Makes a revision ready to run, and yields the folder that {build} stands for, to be freed. That
 * has to hold only until the next call. */
typedef char *ProvideBuild(const char *revision, gpointer data, GError **error);

typedef struct {
    const Config *config;
    /* Has both revisions as commits; NULL when they are folders. */
    const Repository *repository;
    const char *base; /* NULL for a profile of the head alone */
    const char *head;
    bool is_unpublished; /* the forge does not have the head, so there are no links */
    ProvideBuild *provide;
    gpointer data;
} ProfiledPair;

/* The series that a finding's profile is of; NULL for a finding that gets none. */
const Change *profile_series_of(const Finding *finding);

/* Where the series' pass gained in `item`. Of the series, only the names count. */
ProfileDifference *profile_pair(const ProfiledPair *pair, const Case *item, const Change *series,
                                GError **error);

/* The same in two steps. `*before` is an empty profile when there is no base. */
bool profile_take_pair(const ProfiledPair *pair, const Case *item, const Change *series,
                       Profile **before, Profile **after, GError **error);
ProfileDifference *profile_compare_pair(const ProfiledPair *pair, const Change *series,
                                        const Profile *before, const Profile *after);
