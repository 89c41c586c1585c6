/* Which reducers a model's format has, and the order of their turns. */
#pragma once

#include "daemon/reduce/search.h"

/* Gives them turns until none gets further, or the time is up. Adds a line to `remarks` for each
 * that could not work. */
void reducers_run(Search *search, GPtrArray *remarks);
