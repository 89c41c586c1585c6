/* The question "what changed in cost?". */
#pragma once

#include "daemon/bisect/work.h"

/* Whether the case has figures at both revisions that stand for the same job. */
bool costs_are_comparable(const Work *work, const char *good, const char *bad, const Case *item);
/* For cases that are comparable at the range's ends: suspects, confirms, bisects, and adds the
 * evidence, in place of any that they had for the range as a whole. */
bool costs_search(Work *work, Range range, const GPtrArray *cases, GError **error);
/* Retires what the case's evidence says of the range as a whole. */
void costs_retire(Work *work, Range range, const Case *item);
/* Confirms and bisects the cases that are in doubt already, and only adds to `found`. */
bool costs_find(Work *work, Range range, const GPtrArray *cases, GPtrArray *found, GError **error);
