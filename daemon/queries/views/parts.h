/* What several pages are made of. */
#pragma once

#include "daemon/queries/views/views.h"

/* NULL for NULL. */
RevisionView *view_revision(const Project *project, const char *hash);
/* Each pipeline's trend over the last `count` revisions. */
TrendsView *view_trends(const Project *project, const GPtrArray *timeline, guint count);

/* store_metrics() without exponents and fractions, which have their own page. */
GPtrArray *part_amount_metrics(Store *store, const SeriesFilter *filter, const char *hash);
/* The MetricCases called `name`, or else the first; NULL when there is none. */
const MetricCases *part_choose_metric(const GPtrArray *metrics, const char *name);
/* Adds the findings of such series, and the pinned baselines, to a chart that may be NULL. */
void part_mark(Chart *chart, const Project *project, const SeriesFilter *filter);
json_t *part_pipelines(const Project *project);

/* The position of a revision in store_timeline(), or -1. */
int timeline_index(const GPtrArray *timeline, const char *hash);
/* NULL beyond its ends. */
const char *timeline_hash(const GPtrArray *timeline, int index);
/* The set of its newest hashes, borrowed. */
GHashTable *timeline_newest(const GPtrArray *timeline, guint count);
