/* A case's figure in a form that a shell script can read. */
#pragma once

#include "passes/compile/plan.h"

/* Measures the case, and gives the means of its total and of `pass`, with a space between them. A
 * pass that did not run has 0. */
char *figure_of_case(const Plan *plan, const char *pass, const char *metric, GError **error);
