/* The profiles of findings. */
#pragma once

#include "schema/finding.h"
#include "schema/store/store.h"

/* Replaces the one that the finding has. NULL says that it could not be taken. */
void store_set_profile(Store *store, const Finding *finding, const ProfileDifference *profile);
/* Whether that was done for the two revisions that the finding now has. */
bool store_was_profiled(Store *store, const Finding *finding);
/* Without its frames; NULL when the finding has none. */
ProfileDifference *store_profile(Store *store, gint64 finding);
void store_read_frames(Store *store, gint64 finding, ProfileDifference *profile);
