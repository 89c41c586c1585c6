/* Guesses which of a compiler's functions are its passes, from one profile of the whole compile:
 * overrides of one method, and siblings that a driver calls in turn. */
#pragma once

#include "passes/compile/plan.h"

/* Lines for a person: a `functions` key with each entry's share of the work, or why there is none.
 */
char *survey_case(const Plan *plan, GError **error);
