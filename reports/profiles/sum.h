/* The profiles of many models as one. */
#pragma once

#include "schema/profile.h"

typedef struct ProfileSum ProfileSum;

ProfileSum *profile_sum_new(void);
/* Functions and lines add up exactly. A stack that is a tiny part of `more` counts for its
 * caller's, so that the sum stays small. */
void profile_sum_add(ProfileSum *sum, const Profile *more);
/* Frees `sum`. */
Profile *profile_sum_finish(ProfileSum *sum);
