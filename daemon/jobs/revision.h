/* Judges one revision against those around it. */
#pragma once

#include "daemon/bisect/work.h"

/* Measures the cases at `position`, finds what has changed since each was last judged, and records
 * that. At the head it also notes what could be compared. */
bool revision_judge(Work *work, int position, const GPtrArray *cases, GError **error);
/* Measures the cases at both ends of the range, and searches it for those that can be compared.
 * Adds them to `compared`, unless that is NULL. */
bool revision_compare(Work *work, Range range, const GPtrArray *cases, GPtrArray *compared,
                      GError **error);
/* Judges the last revision before each breakage that stands at `position`. What happened up to
 * there would stay hidden until the fix. */
bool revision_judge_hidden(Work *work, int position, const GPtrArray *cases, GError **error);
