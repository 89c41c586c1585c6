/* Movements summed over cases, pass by pass, as rows of changes.h. */
#pragma once

#include "schema/finding.h"

typedef struct PassSums PassSums;

PassSums *pass_sums_new(void);
void pass_sums_free(PassSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassSums, pass_sums_free)

/* Adds the Movements of one case in one metric. */
void pass_sums_add(PassSums *sums, const GPtrArray *changes);
/* The row of the totals; null when none was added. */
json_t *pass_sums_total(const PassSums *sums);
/* A row for each pass, heaviest first. */
json_t *pass_sums_rows(const PassSums *sums);
/* Bars that lead from zero, pass by pass, to the change of the total; null if none can. */
json_t *pass_sums_waterfall(const PassSums *sums);
