/* Measures two revisions again until their difference is known. */
#pragma once

#include "daemon/bisect/work.h"
#include "reports/judge/compare.h"

typedef enum {
    RIGOUR_GUIDE, /* enough to choose a half in bisection */
    RIGOUR_ALARM, /* enough to tell people */
} Rigour;

/* Two revisions, for the cases that are being compared between them. */
typedef struct {
    const char *good;
    const char *bad;
    Rigour rigour;
    GHashTable *renames; /* may be NULL */
} Pair;

Criteria confirm_criteria(const Work *work, const Case *item, Rigour rigour);
/* What the first results say. Both have to have figures. */
GPtrArray *confirm_first_changes(const Work *work, Pair pair, const Case *item);
/* From now on the case's repeats measure `metric`, and no other; with NULL, nothing. */
void confirm_doubt_only(Work *work, const Case *item, const char *metric);
/* They measure this one too. */
void confirm_doubt(Work *work, const Case *item, const char *metric);
/* Repeats each case at both revisions until nothing is in doubt, or `max_repeats` is reached. */
bool confirm_settle(Work *work, Pair pair, const GPtrArray *cases, GError **error);
/* What the repeats say; nothing when a case lacks them, or was given up. */
GPtrArray *confirm_changes(Work *work, Pair pair, const Case *item);
