/* Measures one case in this process, which has to be supervising. */
#pragma once

#include "passes/compile/plan.h"
#include "schema/result.h"

/* Every failure, the infrastructure's too, is in the result's status. */
CaseResult *measure_case(const Plan *plan);
