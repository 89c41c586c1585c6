/* Drift: what a case has gained since its baseline beyond all that has evidence. */
#pragma once

#include "daemon/bisect/work.h"

/* Judges the head, and records drift that has appeared, grown or faded. */
bool drift_judge(Work *work, GError **error);
