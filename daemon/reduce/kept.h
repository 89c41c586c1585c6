/* The reductions that are kept, each in a folder of the state. Any can be made again. */
#pragma once

#include "daemon/config/config.h"
#include "schema/finding.h"
#include "schema/reduction.h"

/* NULL unless it is for the revisions that the finding, as measured, now has. */
Reduction *kept_reduction(const Config *config, const Finding *finding);
/* The same, if it has a smaller model. */
Reduction *kept_smaller(const Config *config, const Finding *finding);
/* `model` is NULL for one that failed. */
bool kept_save(const Config *config, const Finding *finding, const Reduction *reduction,
               GBytes *model, GError **error);
/* An open finding of the branch that still waits for its reduction, or 0. */
gint64 kept_next_due(const Config *config, Store *store);
