/* Profiles of bytes, page faults and time, from the stacks that native runs leave in a file. */
#pragma once

#include "passes/profiles/code.h"

/* Whether the metric comes from the clock, so that more runs make its profile better. */
bool sampled_is_timed(const char *metric);
/* Makes the file for one pass, or for TOTAL. */
bool sampled_prepare(const char *path, const char *pass, const char *metric, GError **error);
/* The figures are for one of the `runs`, and times are in nanoseconds. */
Profile *sampled_collect(const char *path, const char *metric, guint runs,
                         const Surroundings *surroundings, GError **error);
