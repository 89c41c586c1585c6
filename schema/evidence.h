/* Evidence: what the results of one case show for one range. Findings follow from it. */
#pragma once

#include "schema/finding.h"
#include "schema/series_key.h"

/* The position of a revision that is not in the history. */
#define NOWHERE (-1)

/* One change may cost this many times as much on another base, in another case or under other
 * terms. */
#define SAME_CHANGE_GROWTH 1.25

typedef struct {
    gint64 id; /* 0 until stored */
    FindingOrigin origin;
    FindingKind kind;
    /* It shows that a failure ended in the range, or that the cost which came with the revision
     * `good` is gone by `bad`. */
    bool is_end;
    char *good; /* NULL when no earlier revision is known to be without it */
    char *bad;
    bool proven;     /* `bad` follows `good` directly */
    bool unfinished; /* bisection ran out of time */
    int position;    /* of `bad` in the history */

    char *pipeline; /* "" for a build, as is the model */
    char *model;
    char *machine;   /* of an import, and otherwise NULL */
    char *terms;     /* the digest of what its figures hold for */
    bool is_dormant; /* its case has left the config */

    char *check;           /* the one that failed, or NULL */
    guint tries;           /* the runs that show a revision to be without a failure */
    char *followed_to;     /* the commits up to this one that may undo it were judged; or NULL */
    int followed_position; /* of that commit on the branch, or NOWHERE */
    char *message;
    GPtrArray *changes; /* Change. Each metric's stand together, the total first */

    gint64 finding;     /* that it last went into, or 0 */
    FindingState state; /* of that finding */
    bool is_new;        /* no reconciliation has seen it */
} Evidence;

Evidence *evidence_new(FindingKind kind, const char *pipeline, const char *model);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)
GPtrArray *evidence_list_new(void);

void evidence_set_range(Evidence *evidence, const char *good, const char *bad);
bool evidence_has_range(const Evidence *evidence, const char *good, const char *bad);
/* Its case on its machine. */
SeriesKey evidence_key(const Evidence *evidence);
/* Whether it has that pipeline and model. */
bool evidence_is_of(const Evidence *evidence, SeriesKey key);
/* Whether it is a confirmed step in cost, or of work between passes. */
bool evidence_is_step(const Evidence *evidence);
/* Whether it is the start or the end of a failure. */
bool evidence_is_failure(const Evidence *evidence);
/* Whether it is of a slowdown or a failure that came with some commit of its range. */
bool evidence_has_culprit(const Evidence *evidence);
/* Whether its finding is open or accepted. */
bool evidence_stands(const Evidence *evidence);
/* The row of `pass` in `metric`, or NULL. */
const Change *evidence_row(const Evidence *evidence, const char *pass, const char *metric);
/* By position, and then as recorded. */
void evidence_sort(GPtrArray *evidence);

/* How far one metric's total has drifted, as a fraction. */
typedef struct {
    const char *metric; /* interned; NULL for the case's first */
    double fraction;
} Drifted;

/* What a person decided about a finding, with the finding as it stood then. The row of a failure
 * has the name of its check for a metric; "" stands for any. */
typedef struct {
    char *reason; /* for accepting it; NULL when it was reopened */
    Finding *finding;
    gint64 id;
    GPtrArray *uses; /* Finding, without rows: those on the branch that it was applied to */
} Decision;

void decision_free(Decision *decision);
