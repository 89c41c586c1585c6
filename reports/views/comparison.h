/* Two revisions side by side in one metric: by case, by pass, and summed up. */
#pragma once

#include "reports/views/passes.h"
#include "reports/views/sums.h"
#include "schema/revision.h"
#include "schema/verdict.h"

typedef struct {
    Revision *revision; /* it may have nothing but its hash */
    char *status;       /* measured, covered or unmeasured */
    char *link;         /* to its page on the forge, or NULL */
} RevisionView;

void revision_view_free(RevisionView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RevisionView, revision_view_free)
bool revision_view_is_measured(const RevisionView *view);

/* What stands between a case and a plain comparison. */
typedef struct {
    const char *pipeline;
    const char *model;
    const char *kind;    /* of a failure: the case's status, or "failed_check" */
    const char *pass;    /* that failed, or NULL */
    const char *check;   /* or NULL */
    const char *message; /* or NULL */
    bool is_new;         /* nothing failed at the base */
} Remark;

typedef struct {
    RevisionView *base; /* NULL when there is none: the head is then set beside itself */
    RevisionView *head;
    bool is_merged;      /* the head's status and figures are those of its merge into the base */
    guint distance;      /* in commits; 0 when not known */
    GPtrArray *findings; /* between the two, worst first */
    GPtrArray *metrics;  /* MetricCases that the head has */
    const char *metric;  /* the one that is shown; NULL when there is none */
    char *pass;          /* shown for each case instead of its total, or NULL */
    guint expected_cases;

    /* What comparison_view_add() fills in. */
    bool is_judged;          /* runs judge the metric, in any of the cases */
    guint compared;          /* cases */
    guint signs[SIGN_COUNT]; /* of the shown cases */
    bool has_machines;       /* more than one */
    GArray *cases;           /* CaseView */
    PassSums *sums;
    GArray *tree;        /* PassNode, where there is just one case and its passes nest; else NULL */
    GArray *failures;    /* Remark */
    GArray *unchecked;   /* Remark: checks that could not be made */
    const char *outputs; /* which ones changed, by the head's last verdict; or NULL */
    GArray *uncompared;  /* Remark, whose message is the reason */
    GHashTable *proven;  /* the findings' series that confirm a change */
    GStringChunk *texts;
} ComparisonView;

/* Takes all three. */
ComparisonView *comparison_view_new(RevisionView *base, RevisionView *head, GPtrArray *findings);
void comparison_view_free(ComparisonView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComparisonView, comparison_view_free)

/* Adds one case. `before` and the pipeline's `thresholds` may be NULL. */
void comparison_view_add(ComparisonView *view, const char *machine, const CaseResult *before,
                         const CaseResult *after, GHashTable *thresholds);
/* Adds what the head's own verdict says of a case, which knows the reason better. */
void comparison_view_leave_out(ComparisonView *view, const Uncompared *item);
