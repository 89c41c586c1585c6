/* `compare --finding`: what is left of one finding at the head? */
#pragma once

#include "daemon/measure/work.h"
#include "schema/verdict.h"

/* Drops the job's cases that the finding is not about. */
bool fix_narrow_cases(Work *work, GError **error);
Fix fix_judge(const Work *work, const GPtrArray *all);
