/* Series over time, as the data of a chart for assets/charts.js and as sparklines. */
#pragma once

#include "schema/store/histories.h"

/* The Points of many series as one, which is 1 at first. Each step is the geometric mean of the
 * series' own steps, so that cases may come and go, and a revision may measure only some. */
GArray *chart_trend(const GPtrArray *histories);
/* {"before", "after", "change", "revisions", "base", "head"} of the Points, which are not empty. */
json_t *chart_span(const GArray *points);
/* The points of an SVG polyline in a box of 100 by 100, whose height is at least the `flattest`
 * part of their level, so that noise looks flat. */
json_t *chart_sparkline(const GArray *points, double flattest);

/* A line for each SeriesHistory. */
json_t *chart_of_series(const GPtrArray *histories);
json_t *chart_of_trend(const GArray *trend);
/* The costliest of a case's passes, always with `chosen`, and what the total has beyond them. */
json_t *chart_of_passes(const SeriesHistory *total, const GPtrArray *passes, const char *chosen);
