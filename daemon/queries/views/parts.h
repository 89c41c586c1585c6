/* What several views are made of. */
#pragma once

#include "daemon/queries/views/views.h"

/* {"hash", "subject", "author", "committed", "status", "forge"}; null for NULL. */
json_t *part_revision(const Project *project, const char *hash);
/* The metrics of store_metrics() in the order of their table. Sets the filter's metric to one of
 * them, the first unless it is one already, or to NULL when there is none. */
json_t *part_metrics(const Project *project, SeriesFilter *filter, const char *hash);
/* Adds the findings of such series, and the pinned baselines, to a chart that may be null. */
json_t *part_marked(json_t *chart, const Project *project, const SeriesFilter *filter);
/* {"pipelines": each one's trend, "recent": its steps} over the last `count` revisions. */
json_t *part_trends(const Project *project, const json_t *timeline, guint count);
/* The nearest earlier revision that has most of this one's cases, or NULL. */
char *part_natural_base(const Project *project, const json_t *timeline, const char *hash);
/* The findings that hold `head`, or a measured revision between the two; worst first. */
GPtrArray *part_findings_between(const Project *project, const json_t *timeline, const char *base,
                                 const char *head);
/* The figures of two revisions, as the query filters and sorts them. `base` may be NULL. The
 * `findings` between them confirm what their own repeats do not. */
json_t *part_figures(const Project *project, const char *base, const char *head,
                     const GPtrArray *findings, const json_t *query);
/* The position of a revision in store_timeline(), or -1. */
int timeline_index(const json_t *timeline, const char *hash);
const char *timeline_hash(const json_t *timeline, int index);
