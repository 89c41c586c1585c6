/* Turns what the detector finds in imported series into steps. */
#pragma once

#include "daemon/imports/runs.h"
#include "reports/judge/watch.h"
#include "schema/store/histories.h"

/* The Shifts that people were told of, in all series of the track of `series`. */
GArray *shifts_told(Imports *imports, const SeriesHistory *series);
/* Searches one series, renews its watch, and adds its steps to the books. `total` is the series
 * that weighs it, or NULL. With `is_cut_off`, the points are only the end of its history. */
void shifts_search(Imports *imports, const SeriesHistory *series, const SeriesHistory *total,
                   bool is_cut_off, GArray *shifts, Watch *watch);
