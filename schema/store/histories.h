/* Series over time. The filter chooses what is read:
 *
 *     one series                      {pipeline, model, pass, metric}
 *     all passes of one case          {pipeline, model, NULL, metric}
 *     the totals of a pipeline        {pipeline, NULL, TOTAL, metric}
 *
 * A case has separate series for each machine, counter source and definition. */
#pragma once

#include "schema/store/results.h"

typedef struct {
    char *hash;
    char *subject;
    gint64 committed;
    double value; /* the mean of the repeats */
    int repeats;
    int position;  /* rises with the revision, and is the same in every series */
    int toolchain; /* with the inputs, as a number that holds within the series */
    /* The points before this one were measured with another toolchain. `former_value` is then this
     * revision's value with that one, or NAN if it has none. */
    bool starts_toolchain;
    double former_value;
    int former_repeats;
} HistoryPoint;

/* By position. */
int point_compare(const void *left, const void *right);

/* One series over the branch's revisions and the imported ones, oldest first. */
typedef struct {
    char *pipeline;
    char *model;
    char *pass;
    char *metric;
    char *counters;
    char *machine;
    int definition_number; /* from 1, in the order in which the case had its definitions */
    GArray *points;
    gint64 track; /* the same for series that are measured together */
    guint slot;
    GPtrArray *texts; /* owns the points' texts, and is shared */
} SeriesHistory;

/* A SeriesHistory for each series that matches. */
GPtrArray *store_histories(Store *store, const SeriesFilter *filter, bool imported_only, Page page);

#define EVERY_REVISION G_MAXUINT

/* The same in two steps, for choosing among the series before any point is read. */
GPtrArray *store_series(Store *store, const SeriesFilter *filter, Page page);
GPtrArray *store_track_series(Store *store, gint64 track);
/* Gives series without points those of the `last` revisions at which their track has a result. */
void store_read_points(Store *store, GPtrArray *histories, bool imported_only, guint last);

GPtrArray *histories_new(void);
