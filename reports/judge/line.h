/* The line: all that a verdict is derived from. It has revisions in a row, each case's points on
 * them, how far each case was judged, and what people were told and decided. */
#pragma once

#include "reports/judge/point.h"
#include "schema/patch.h"
#include "schema/series_key.h"
#include "schema/told.h"

/* Cheapest to measure first. See mean.h. */
typedef enum {
    TRACK_CASE,
    TRACK_SAMPLE,
    TRACK_MEAN,
} TrackKind;

typedef struct Track Track;

/* One case along the line. The builds are one more, whose runs crash where a build fails. */
struct Track {
    TrackKind kind;
    const char *pipeline;
    const char *model;
    const char *machine; /* of an import */
    const char *counters;
    GHashTable *thresholds; /* as in Criteria */
    guint max_repeats;
    bool is_family;
    gpointer item; /* the job's Case */

    GPtrArray *rows;   /* Rows, one for each metric */
    GPtrArray *points; /* by position */
    GPtrArray *told;   /* its ToldSteps */

    /* Each of these may be NOWHERE. */
    int first, last; /* the revisions between which it has been judged */
    int start;       /* that the head is compared with */
    int next;        /* the first after the head at which it was judged */
    int baseline;    /* of its drift */

    char *trouble; /* how the infrastructure keeps it from being judged, or NULL */

    Track *mean;        /* of its pipeline, or NULL */
    GPtrArray *cases;   /* of a mean or a sample */
    GPtrArray *counted; /* those that its figures are made of */
};

/* What is known of the artifacts of a revision. */
typedef struct {
    char *digest;
    gint64 job; /* that built them */
} Artifact;

typedef GStrv Suspects(gpointer data, const Track *track, const char *pass, const char *good,
                       const char *bad);

/* Questions about the commits. The answers are kept, belong to `data`, and may be NULL. */
typedef struct {
    const Patch *(*patch)(gpointer data, const char *good, const char *bad);
    /* The revisions after `from` that take back a line of the range, newest first. */
    GStrv (*undoing)(gpointer data, const char *from, const char *good, const char *bad);
    /* Those of the range that change a function of the pass which gained in it. The innermost
     * function's come first, and an empty text follows each function's. */
    Suspects *gaining;
    /* Those that change the source of the pass. */
    Suspects *touching;
    /* Whether the range may hold commits that are not on the line. */
    bool (*may_open)(gpointer data, const char *good, const char *bad);
    gpointer data;
} Commits;

typedef struct {
    FindingOrigin origin;
    Branch *branch;
    GHashTable *inner; /* the hashes of the revisions inside a merge, each with one more commit */
    GHashTable *adds;  /* those, and the merge -> that commit */
    int head;          /* NOWHERE when only unfinished ranges are taken further */
    int floor;         /* off the branch: nothing up to here is the job's to report */
    int oldest;        /* as far back as the start of a failure is sought */
    Commits commits;

    Track *builds;
    GPtrArray *tracks;
    GPtrArray *means;
    GHashTable *configured; /* the keys of all cases of the config; NULL when that is not known */
    GPtrArray *told;
    GPtrArray
        *lost; /* the ToldSteps that nobody has dealt with, and whose case has left the config */
    GPtrArray *decisions;
    GHashTable *artifacts; /* hash -> Artifact */

    gint64 job;
    gint64 sitting;
    guint series_count; /* that the job judges */
    bool is_at_desk;    /* somebody waits, and nobody else is told */
    bool may_bisect;
} Line;

/* Takes `branch`. */
Line *line_new(FindingOrigin origin, Branch *branch);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

/* The names have to outlive the line. */
Track *line_add_track(Line *line, const char *pipeline, const char *model);
/* It has a table of thresholds of its own. */
Track *line_add_mean(Line *line, const char *pipeline, const char *model, TrackKind kind);
/* Takes the list, and gives each step to the track of its case, if the line has one. */
void line_set_told(Line *line, GPtrArray *told);
void line_set_artifact(Line *line, int position, const char *digest, gint64 job);
/* NULL when the revision has not been built, or found built, in this job. */
const Artifact *line_artifact(const Line *line, int position);
bool line_has_twins(const Line *line, int low, int high);
/* Why the revision did not build in this job, or NULL. */
const char *line_build_failure(const Line *line, int position);
bool line_is_configured(const Line *line, const ToldStep *step);
/* NULL when it cannot be had. */
const Patch *line_patch(const Line *line, int low, int high);
/* The nearest position in `direction`, from `position` on, that is not inside a merge. */
int line_outer(const Line *line, int position, int direction);

/* Whether its case has never been judged on the branch. */
bool track_is_new(const Track *track);
/* Makes them if need be. */
Rows *track_rows(Track *track, const char *metric);
Point *track_point(Track *track, int position);
/* NULL when it has none. */
const Rows *track_find_rows(const Track *track, const char *metric);
const Point *track_find(const Track *track, int position);
/* Gives the point the figures of a result that finished. */
void track_add_figures(Track *track, Point *point, const CaseResult *result, Sitting sitting);
/* Whether the case has been run there, or cannot be. */
bool track_has_tried(const Line *line, const Track *track, int position);
