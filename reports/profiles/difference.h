/* Where a pass gained: a pure function of its two profiles. */
#pragma once

#include "reports/profiles/edits.h"
#include "schema/profile.h"

/* Its functions and frames are the few that matter most, with names cut short, so that it stays
 * under 200 KB. Without `edits`, lines are matched by their distance from the function's first. */
ProfileDifference *profile_difference(const Profile *before, const Profile *after,
                                      const Edits *edits);
