/* What explains a finding, beside its profile: the pass that decided, and the evidence for it. */
#pragma once

#include "schema/profile.h"

typedef struct {
    char *pass; /* NULL when nothing is known */
    bool is_sure;
    char *because; /* a clause that starts with "it" */
} Cause;

/* The program's size after one run of a pass, at the two revisions. */
typedef struct {
    char *pass;
    double before;
    double after;
} SizePoint;

typedef struct {
    char *unit;        /* NULL for the whole program */
    char *measure;     /* NULL when there are no sizes */
    GPtrArray *points; /* SizePoint, along the pipeline */
} SizeCurve;

typedef struct {
    Cause cause;
    char *unit;        /* the function of the input that gained most, or NULL */
    char *remark;      /* what experiments on the produced code showed, or NULL */
    bool is_new;       /* the earlier revision did not run the leading pass */
    char *former_pass; /* in whose place that one runs, or NULL */
    /* The leading row is a total in a metric for which passes have no figures, so only the cause
     * names one. */
    bool is_traced;
    SizeCurve sizes;
    /* Of the leading pass, when the finding's profile is of another one. It has no frames. */
    ProfileDifference *victim;
    char *output_diff; /* of a text output, or NULL. It is read from the store only for a page */
} Explanation;

Explanation *explanation_new(void);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)
/* Takes `because`. */
void explanation_set_cause(Explanation *explanation, const char *pass, bool is_sure, char *because);
void size_curve_add(SizeCurve *curve, const char *pass, double before, double after);

/* Its members of a finding's JSON, which are null for NULL. Without the output's diff. */
json_t *explanation_to_json(const Explanation *explanation);
/* From any object with those members; NULL without them. */
Explanation *explanation_from_json(const json_t *json);
