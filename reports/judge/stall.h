/* A stall: a time that about doubles, and that the instructions do not explain. It is what a sleep,
 * a lock, a flood of system calls or of cache misses looks like.
 *
 * Load only ever adds time, so stalls are judged by each side's fastest run. */
#pragma once

#include "schema/finding.h"

/* The change in the total of `metric`, which both results have. With `is_for_alarm` false, fewer
 * repeats decide. */
Change *stall_judge(const CaseResult *before, const CaseResult *after, const char *metric,
                    bool is_for_alarm);
