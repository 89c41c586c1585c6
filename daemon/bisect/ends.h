/* The question "where did it stop failing?", for cases. */
#pragma once

#include "daemon/bisect/work.h"

/* Adds evidence for each failure that the evidence still holds at `position`, but that is gone.
 * Needs the cases' first results. */
bool ends_find(Work *work, int position, const GPtrArray *cases, GError **error);
