/* What people were told, and what they decided. With the results and the judged marks, that is all
 * which a verdict is derived from. */
#pragma once

#include "schema/branch.h"
#include "schema/finding.h"
#include "schema/series_key.h"

typedef struct Told Told;

/* One case's part in a finding. It says where to look again, and stands in for the two points
 * while they are not at hand. */
typedef struct {
    char *pipeline; /* "" for a build, as is the model */
    char *model;
    char *machine;      /* of an import, and otherwise NULL */
    gint64 series;      /* the store's track of an import; 0 where that is not known */
    const char *aspect; /* interned: a metric, a check, or "" for a crash and a build */
    char *good;         /* NULL when no earlier revision is known to be without it */
    char *bad;
    bool unfinished;
    char *fixed_at; /* the first revision known to be without it, or NULL */
    bool fix_proven;
    guint tries; /* the clean runs that show a revision to be without a failure */

    /* Of a cost: */
    const char *pass; /* interned: the row that leads, with its levels */
    double before;
    double after;
    double total;  /* the case's, before */
    double size;   /* positive for the worse */
    double margin; /* of the size, at 99% */
    double threshold;

    /* Not stored: */
    Told *told;
    int low, high, fixed; /* the positions of its three revisions */
} ToldStep;

struct Told {
    Finding *finding;
    GPtrArray *steps; /* ToldStep */
    gint64 decision;  /* the acceptance that it has taken, or 0 */

    /* Not stored: */
    int low, high;   /* the positions of its range */
    bool is_foreign; /* the branch's, as a job off the branch sees it; it is only read */
    bool is_watched; /* the job has to find out what is left of it */
};

/* The last word on a finding, with the finding as it stood then. The row of a failure has the name
 * of its check for a metric; "" stands for any. */
typedef struct {
    gint64 id;
    char *reason; /* for accepting it; NULL when it was reopened */
    Finding *finding;
} Decision;

/* Takes `finding`. */
Told *told_new(Finding *finding);
void told_free(Told *told);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Told, told_free)
GPtrArray *told_list_new(void);
/* Adds a copy. */
void told_add_step(Told *told, const ToldStep *step);
/* Finds the positions of its revisions. */
void told_place(Told *told, const Branch *branch);
/* Whether the step is of that case, or of the mean that the case is a part of. */
bool told_step_needs(const ToldStep *step, SeriesKey key);
/* Whether it is open or accepted. */
bool told_stands(const Told *told);

void decision_free(Decision *decision);
