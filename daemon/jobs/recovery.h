/* A slowdown may be given back in steps that are each too small to confirm. So its series' level at
 * the head is held against the level before it. */
#pragma once

#include "daemon/bisect/work.h"

bool recovery_judge(Work *work, GError **error);
