/* The profiles and explanations of findings. */
#pragma once

#include "schema/finding.h"
#include "schema/store/store.h"

/* Replaces those that the finding has. A NULL profile could not be taken. */
void store_set_explanation(Store *store, const Finding *finding, const ProfileDifference *profile,
                           const Explanation *explanation);
/* Whether that was done for the two revisions that the finding now has. */
bool store_was_explained(Store *store, const Finding *finding);
/* Gives the finding its profile and its explanation, where it has them. */
void store_read_explanation(Store *store, Finding *finding);
/* Adds what only a page shows: the profile's frames and the output's diff. */
void store_read_details(Store *store, const Finding *finding);
