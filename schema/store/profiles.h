/* The profiles of findings. */
#pragma once

#include "schema/profile.h"
#include "schema/store/store.h"

/* Replaces the one that the finding has. */
void store_set_profile(Store *store, gint64 finding, const ProfileDifference *profile);
/* Without its frames; NULL when the finding has none. */
ProfileDifference *store_profile(Store *store, gint64 finding);
void store_read_frames(Store *store, gint64 finding, ProfileDifference *profile);
