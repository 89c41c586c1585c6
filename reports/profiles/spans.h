/* Where the functions of a profile lie in the source. */
#pragma once

#include "schema/profile.h"

/* Within `file`, or where that is NULL within the first that it has. `last` is 0 for no lines. */
FunctionSpan span_of(const Profile *profile, const ProfileFunction *function, const char *file);
/* A FunctionSpan of `after` for each function that holds much of the gain, itself or in what it
 * calls. The innermost come first. */
GArray *spans_that_gained(const Profile *before, const Profile *after);
