/* A history read from CSV, in either shape: series,index,value or the one that `export` writes. */
#pragma once

#include "schema/formats/sheet.h"

typedef struct {
    guint position; /* in history order, oldest first */
    char *name;     /* "" where the file does not say */
    double number;  /* NAN unless every `index` of the file is a number */
} TimelineRevision;

typedef struct {
    TimelineRevision *revision;
    double repeat;
    double value;
    guint series; /* counted from 0, in order of first appearance */
    guint row;    /* of the sheet, which has the model, the metric and so on */
} Sample;

typedef struct {
    Sheet *sheet;
    guint series_count;
    GPtrArray *revisions; /* TimelineRevision */
    GArray *samples;      /* Sample, by series, revision and repeat; never empty */
} Timeline;

/* An error names the line. */
Timeline *timeline_read(const char *text, GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
