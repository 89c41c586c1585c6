/* Changes summed over cases, pass by pass. The views borrow their texts from the sums. */
#pragma once

#include "reports/views/change.h"

typedef struct PassSums PassSums;

PassSums *pass_sums_new(void);
void pass_sums_free(PassSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassSums, pass_sums_free)

/* Adds the ChangeViews of one case in one metric, the total first. */
void pass_sums_add(PassSums *sums, const GArray *changes);
/* False when nothing was added. */
bool pass_sums_total(const PassSums *sums, ChangeView *total);
/* A ChangeView for each pass, heaviest first. */
GArray *pass_sums_passes(const PassSums *sums);

/* The passes that lead from zero to the change of the total. */
typedef struct {
    GArray *passes; /* ChangeView: those that grew, then those that shrank */
    ChangeView total;
    double rest;    /* of the total's change; 0 when the passes leave only rounding */
    bool has_moved; /* the heaviest pass is no noise */
} Waterfall;

/* NULL when no pass changed, or the metric does not add up. */
Waterfall *waterfall_new(const PassSums *sums);
void waterfall_free(Waterfall *waterfall);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waterfall, waterfall_free)
