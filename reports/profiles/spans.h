/* Where in the source a commit would have to lie, to have made a pass dearer. */
#pragma once

#include "schema/profile.h"

/* A FunctionSpan of `after` for each function that holds much of the gain, itself or in what it
 * calls. The innermost come first. */
GArray *spans_that_gained(const Profile *before, const Profile *after);
