/* A finding as every format shows it. A view borrows from its finding. */
#pragma once

#include "reports/views/sums.h"

typedef struct {
    const Finding *finding;
    bool has_lead;         /* false for a broken build */
    ChangeView lead;       /* the judged series that explains most; a failure's has no metric */
    const char *traced_to; /* the pass behind a lead that is a total, or NULL */
    Cause cause;
    const char *decided_by; /* the cause's pass, unless the lead or `traced_to` names it */
    const char *unit;       /* or NULL */
    guint other_cases;
    bool is_kept; /* so that commands know its number. A comparison of two folders stores nothing */
    bool can_be_reproduced;
    const FunctionChange *suspect; /* where to look first; or NULL */
} FindingView;

FindingView finding_view(const Finding *finding);
/* Its ProfileDifferences, borrowed: the cause's comes first. */
GPtrArray *finding_profiles(const Finding *finding);
/* One of the finding's series. */
ChangeView finding_view_of_series(const Finding *finding, const Change *series);

/* Its series by case, and summed by pass. */
typedef struct {
    GArray *cases;  /* CaseView for each case and metric, heaviest first */
    PassSums *sums; /* in the lead's metric */
    bool has_other_metrics;
    GStringChunk *texts;
} FindingCases;

FindingCases finding_cases(const FindingView *view);
void finding_cases_clear(FindingCases *cases);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FindingCases, finding_cases_clear)
