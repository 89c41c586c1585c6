/* What kind of memory or time a sampled profile has gained. */
#pragma once

#include "schema/profile.h"

/* For a difference that has its metric: sets its nature, and turns nanoseconds into seconds. */
void profile_apply_metric(ProfileDifference *difference, const Profile *before,
                          const Profile *after);
/* The nature as a sentence, or NULL. */
const char *profile_nature_text(const ProfileDifference *difference);
