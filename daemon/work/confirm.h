/* Measures two revisions again until their difference is known. */
#pragma once

#include "daemon/work/work.h"
#include "reports/judge/compare.h"

typedef enum {
    RIGOUR_GUIDE, /* enough to choose a half in bisection */
    RIGOUR_ALARM, /* enough to tell people */
} Rigour;

Criteria confirm_criteria(const Work *work, const Case *item, Rigour rigour);
/* Repeats each case at both revisions until no series is undecided, or `max_repeats` is reached. */
bool confirm_settle(Work *work, const char *good, const char *bad, const GPtrArray *cases,
                    Rigour rigour, GError **error);
/* What the repeats say; nothing when a case lacks them, or has failed in them. */
GPtrArray *confirm_changes(Work *work, const char *good, const char *bad, const Case *item,
                           Rigour rigour);
/* Builds again what an earlier job built, so that a changed toolchain is not taken for a commit. */
bool confirm_builds(Work *work, const char *good, const char *bad, GError **error);
