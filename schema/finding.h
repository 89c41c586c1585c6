/* A finding: one cause, with every series it moved. */
#pragma once

#include "schema/explanation.h"
#include "schema/result.h"

#include <stdbool.h>

/* Regressions come first, gravest first. The rest are notes, which are never alerted. */
typedef enum {
    FINDING_BROKEN_BUILD,
    FINDING_CRASH,
    FINDING_FAILED_CHECK,
    FINDING_SLOWDOWN,
    FINDING_DRIFT,
    FINDING_SMALL_SLOWDOWN, /* a pass got much dearer, but is too small to reach the threshold */
    FINDING_MOVED,
    FINDING_IMPROVEMENT,
    FINDING_CHANGED_OUTPUT, /* a gain that came with another output, or with a failed check */
    FINDING_RESTORED,       /* a cost that came back with the undoing of a gain */
    FINDING_MACHINE_CHANGE, /* an imported time moved while its program stayed the same */
    FINDING_UNSTABLE,
    FINDING_NONE,
} FindingKind;

typedef enum {
    FINDING_OPEN,
    FINDING_ACCEPTED,
    FINDING_FIXED,
    FINDING_WITHDRAWN, /* no step bears it out any more */
    FINDING_NOTED,
} FindingState;

typedef enum {
    ORIGIN_BRANCH,     /* a run on the branch's first-parent line */
    ORIGIN_IMPORT,     /* a change in an imported history */
    ORIGIN_SIDE,       /* a run of any other commit */
    ORIGIN_COMPARISON, /* `compare`, or a pull request */
} FindingOrigin;

extern const char *const FINDING_KINDS[];
extern const char *const FINDING_STATES[];
extern const char *const FINDING_ORIGINS[];

typedef enum {
    DIRECTION_SAME,
    DIRECTION_UNDECIDED,
    DIRECTION_SLOWER,
    DIRECTION_FASTER,
} Direction;

/* In place of a model: the geometric mean of a pipeline's cases, or of those of one schedule. */
#define MEAN "(mean)"
#define MEAN_OF "(mean of %s)"
/* Among a pipeline's thresholds. */
#define MEAN_KEY "mean"

/* The threshold of a row that was not judged, and only names the pass behind a total's change. */
#define NAMES_ONLY (-1.0)

/* One series at two revisions. A failure has the metric "" and NAN for its figures. */
typedef struct {
    char *pipeline;
    char *model;
    char *pass;
    char *former_pass; /* its name before a rename, or NULL */
    char *metric;
    char *machine; /* of an imported series; NULL for the one that jobs measure on */
    double before;
    double after;
    double margin;       /* half the width of the 99% interval of after - before; NAN if unknown */
    double total;        /* the case's total before */
    double threshold;    /* the smallest change that counts, in the metric's unit */
    double least;        /* the same, given its noise; not stored */
    bool leads;          /* it explains most of this case's change in this metric */
    Direction direction; /* not stored */
    bool is_stall;       /* not stored; see reports/judge/stall.h */
    double suspicion;    /* of a stall: 0 for none, and from 1 a strong one; not stored */
} Change;

/* A part of a drift. */
typedef struct {
    char *good;
    char *bad;
    char *subject; /* when the part is a single commit */
    double change; /* as a fraction of the case's total */
} Contributor;

/* A revision that bisection tried. */
typedef struct {
    char *hash;
    guint commits;       /* in the range at that time */
    guint position;      /* of the revision among them, from 1 */
    const char *outcome; /* "good", "bad" or "skipped" */
} BisectionStep;

typedef struct {
    gint64 id; /* 0 until stored */
    FindingKind kind;
    FindingState state;
    FindingOrigin origin;
    char *good; /* the cause lies after this revision; NULL when none is known to be without it */
    char *bad;  /* and at or before this one */
    char *subject;
    char *author;
    bool proven;     /* `bad` alone is the cause */
    bool unfinished; /* bisection ran out of time, and goes on */
    char *message;   /* of a failure */
    char *reason;    /* why it was accepted or withdrawn */
    char *fixed_at;  /* the first revision known to be without it */
    bool fix_proven; /* `fixed_at` alone is the fix */
    char *announced;
    gint64 opened;
    GPtrArray *series;          /* Change; the first explains most */
    GPtrArray *contributors;    /* Contributor, largest first */
    ProfileDifference *profile; /* where in its pass a slowdown is, or NULL */
    Explanation *explanation;   /* or NULL */
    GArray *steps; /* BisectionStep, of this job's bisection; not read back from the store */
} Finding;

/* The position of `name` in a NULL-ended list of names, or -1. */
int name_index(const char *const *names, const char *name);

bool model_is_mean(const char *model);

Change *change_copy(const Change *change);
void change_free(Change *change);
GPtrArray *change_list_new(void);
double change_delta(const Change *change);
/* The change as a fraction of the series' own level, and of the case's total. */
double change_fraction(const Change *change);
double change_share(const Change *change);
/* Whether its verdict is slower or faster. */
bool change_is_confirmed(const Change *change);
bool change_is_of(const Change *change, const char *pipeline, const char *model);

Finding *finding_new(FindingKind kind, const char *good, const char *bad);
/* Of its cause, its state and its series. */
Finding *finding_copy(const Finding *finding);
void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
GPtrArray *findings_new(void);

bool finding_is_regression(const Finding *finding);
bool finding_is_failure(const Finding *finding);
bool finding_has_case(const Finding *finding, const char *pipeline, const char *model);
guint finding_count_cases(const Finding *finding);
/* The series that explains most, or NULL for a broken build. */
const Change *finding_lead(const Finding *finding);
/* The same, unless that row is NAMES_ONLY: then the judged row whose change it explains. */
const Change *finding_judged_lead(const Finding *finding);
/* The row of a mean, where only that has reached its threshold and the lead is an example; or NULL.
 */
const Change *finding_leading_mean(const Finding *finding);
void finding_sort_series(Finding *finding);
void finding_add_contributor(Finding *finding, const char *good, const char *bad,
                             const char *subject, double change);
/* Worst first. */
void findings_sort(GPtrArray *findings);
bool findings_any_open(const GPtrArray *findings);
