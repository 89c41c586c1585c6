/* A stall: time that the instructions do not explain. It is what a sleep, a lock, a flood of system
 * calls, of page faults or of cache misses looks like.
 *
 * A busy machine slows all passes of a run alike, so a pass is judged at the pace of the rest of
 * its run. A total has no such yardstick. Load only ever adds time, so it is judged by the fastest
 * run.
 */
#pragma once

#include "reports/judge/compare.h"

/* In seconds: a pass that takes less at both revisions can have no stall. */
#define SHORTEST_STALL 0.005

/* Adds the change in the total of `metric`, which both results have, and then the passes that moved
 * or may have. A pass that is "the same" there got slower, by too little for the total. */
void stall_judge(const CaseResult *before, const CaseResult *after, const char *metric,
                 const Criteria *criteria, GPtrArray *changes);
