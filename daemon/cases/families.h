/* A family is one case, whose members are measured like any others. */
#pragma once

#include "daemon/cases/cases.h"

/* The same list with each family's members in its place. It owns nothing. */
GPtrArray *families_unfold(const GPtrArray *cases);
/* From a CaseResult for each of those, one for each of `cases`. Takes `results`. */
GPtrArray *families_fold(const GPtrArray *cases, GPtrArray *results);
