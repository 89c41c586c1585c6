/* Profiles one pass of one case, with the exact counter whichever counter judges, or by samples. */
#pragma once

#include "daemon/executors/executor.h"
#include "daemon/git/repository.h"
#include "schema/course.h"
#include "schema/finding.h"
#include "schema/profile.h"

typedef struct {
    const Config *config;
    /* Has built both revisions. NULL when they are folders that stand for {build}; a NULL head is
     * then the tools as installed. */
    Executor *executor;
    const Repository *repository; /* has both revisions as commits; may be NULL */
    const char *base;             /* NULL for a profile of the head alone */
    const char *head;
    bool is_unpublished; /* the forge does not have the head, so there are no links */
    const char *merged;  /* the commit on the forge, where the head is our own merge of it */
    bool is_sampled;     /* a series is profiled in its own metric, and not in instructions */
} ProfiledPair;

/* What else a profiled compile shows. Each may be NULL, and is the caller's. */
typedef struct {
    Course *course;
    char *output; /* where it is text */
} ProfiledRun;

/* One profile at one of the two revisions. `run` may be NULL. */
Profile *profile_take(const ProfiledPair *pair, const char *revision, const Case *item,
                      const char *pass, const char *metric, ProfiledRun *run, GError **error);
/* Makes the files relative to the repository where it has them. */
void profile_relate_files(Profile *profile, const Repository *repository, const char *revision);
/* Without context and prefixes; NULL without a repository. */
char *profile_pair_diff(const ProfiledPair *pair);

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
