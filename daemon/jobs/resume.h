/* Goes on with bisections that ran out of time. */
#pragma once

#include "daemon/bisect/work.h"

/* Makes the tip the head. */
bool resume_all(Work *work, GError **error);
/* Only those whose range holds an end of another case's. They are split there even when no time is
 * left, so that one cause has one range. */
bool resume_overlapping(Work *work, GError **error);
