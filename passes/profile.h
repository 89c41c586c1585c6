/* Profiles one pass of a case. */
#pragma once

#include "passes/compile/plan.h"
#include "schema/profile.h"

/* `pass` may be TOTAL. For a `metric` of the produced code, that is profiled instead. A pass that
 * the compiler does not run has an empty profile. */
Profile *profile_case(const Plan *plan, const char *pass, const char *metric, GError **error);
