/* Whether the head of a comparison is rid of the finding that the job asks about. */
#pragma once

#include "daemon/bisect/work.h"

/* Drops the cases that the finding is not about. */
bool fix_narrow_cases(Work *work, GError **error);
/* Sets `work->fix`, once base and head have been compared. */
bool fix_judge(Work *work, GError **error);
