/* Turns the change points of an imported series into evidence. */
#pragma once

#include "daemon/imports/runs.h"
#include "reports/judge/watch.h"
#include "schema/store/histories.h"

/* Searches one series, replaces its evidence with what it finds, and renews its
 * `watch`. `total` is the series that weighs it, or NULL. With `is_cut_off`, the points are only
 * the end of its history. `known` is the evidence of its case. */
void changes_search(const Runs *runs, const SeriesHistory *series, const SeriesHistory *total,
                    bool is_cut_off, GPtrArray *known, Watch *watch);
