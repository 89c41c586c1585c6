/* Steps: where neighbouring points of one case differ, and what is left of that. They are derived
 * anew on every turn, and point into the line. */
#pragma once

#include "reports/judge/want.h"

/* One change may cost this many times as much on another base, in another case, under other terms
 * or, for a time, on another day. */
#define TOLERANCE 1.25

/* In thresholds: a change this small counts for nothing. */
#define NEGLIGIBLE (1.0 / 8)

/* Of a case's threshold: that of a mean, in which noise averages out. */
#define MEAN_PART 0.5

/* In standard errors: the 99% interval. */
#define MARGIN_ERRORS 2.6

enum {
    /* A change that this many cases have confirmed is believed of the others that show it clearly.
     */
    FEW_CASES = 4,
    DRIFT_THRESHOLDS = 4, /* more than a few changes that each came close to the threshold */
};

typedef struct Step Step;

struct Step {
    Track *track;
    gint64 series; /* as in ToldStep */
    FindingKind kind;
    const char *aspect;   /* interned, as in ToldStep */
    const char *pass;     /* that leads, or that failed */
    int low, high;        /* `low` is NOWHERE for a failure at the first known point */
    const ToldStep *told; /* with this range, or NULL */
    bool is_end;          /* of a failure */
    bool is_silent;       /* nobody is to be told of it */
    bool is_unfinished;   /* a revision between its points is still untried */
    bool is_final;        /* this job will narrow it no further */
    bool is_remembered;   /* its points are not at hand, so it is as it was told */
    bool is_rough;        /* it rests on single runs */
    bool is_mixed;        /* it holds the culprits of several findings */
    char *message;
    guint tries;
    GPtrArray *rows; /* Change, the total first */

    /* Of a cost. Amounts are in the metric's unit, and positive for the worse. */
    double size;
    double margin;
    double threshold;
    const Rows *names;
    guint width;
    double *delta; /* for each row. In row 0, what no pass has */
    bool changes_output;
    bool reverts_culprit; /* its commits do nothing else */

    /* From the books: */
    double left;       /* 1 for a failure that stands. For a gain, minus what it has not spent */
    double own_margin; /* `margin` then is that of what is left */
    int fixed;         /* the first position known to be without it, or NOWHERE */
    bool fix_proven;
    bool is_closed_as_told;
    double *open;     /* the same for each row */
    double *released; /* by row: what small steps gave back, or was too little to stay open */
    GArray *payments; /* of a gain; see books.c */
    bool is_touched;  /* a step that is not remembered has paid it or undone it */
    bool is_linked;   /* and did so by its lines */
};

/* A step that more runs have to bear out, or any other reason for more. */
typedef struct {
    Want want;     /* without tracks */
    Step *guess;   /* what single runs show clearly, or NULL */
    bool is_faint; /* they show instructions that moved by less than a threshold */
    /* Where they only suggest a stall, see ration.h: */
    double suspicion; /* as in Change */
    const char *aspect;
    const char *pass;
} Doubt;

typedef struct Books Books;

/* All that follows from one track. */
struct Books {
    const Line *line;
    Track *track;
    const Books *mean; /* of a case's pipeline, or NULL */
    GPtrArray *steps;
    GArray *doubts;
    GHashTable *answered; /* the ToldSteps that `steps` speak for */
    GArray *blind;        /* int, in pairs: positions from which to which it has no figures */
    bool counts_empty;    /* its costs are those of the points without an output */
    bool may_drift;       /* so much is unexplained that the remembered steps have to be exact */
    char *trouble;
};

Step *step_new(Track *track, FindingKind kind, const char *aspect, int low, int high);
void step_free(Step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_free)
/* Gives a cost its rows in `names`, all without a change so far. */
void step_set_names(Step *step, const Rows *names);
/* Moves amounts, one for each row, to the names that their passes have after the step. */
void step_rename_rows(const Step *step, double *amounts);
bool step_is_failure(const Step *step);
/* Whether the books have a place for a step of this kind. */
bool kind_moves_cost(FindingKind kind);
/* Whether the range from `low` to `high` shares a commit with the step's. */
bool step_overlaps(const Step *step, int low, int high);
/* Whether no commit lies between its two revisions. */
bool step_is_proven(const Line *line, const Step *step);
void steps_sort(GPtrArray *steps);

Books *books_new(const Line *line, Track *track);
void books_free(Books *books);
/* Whether the point, which may be NULL, has figures to compare. */
bool books_has_cost(const Books *books, const Point *point);
/* Takes `guess`. */
Doubt *books_doubt(Books *books, Want want, Step *guess);
/* A RevisionMark for each position from `low` to `high`, where it cannot be tried. */
guint8 *books_mark_unusable(const Books *books, int low, int high);
bool books_can_narrow(const Books *books, int low, int high);
