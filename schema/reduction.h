/* A reduction: a small model that still shows a finding, and what it shows. */
#pragma once

#include "schema/base/json.h"

typedef enum {
    REDUCTION_STOPPED,
    REDUCTION_OUT_OF_TIME,
    REDUCTION_FINISHED, /* no reducer got any further */
    REDUCTION_FAILED,   /* it has no model, and its remark says why */
} ReductionEnd;

/* What one model costs. For a failure, there is only the size. */
typedef struct {
    double size; /* in bytes */
    double before;
    double after;
    double total; /* of the whole compile before */
} ModelCost;

typedef struct {
    char *good;
    char *bad;
    char *pipeline;
    char *model; /* that was reduced */
    char *file;  /* of the reduced one */
    char *pass;
    char *metric; /* "" for a failure */
    double original_size;
    ModelCost cost;
    char *growth; /* "linear before, quadratic after", or NULL */
    char *remark; /* what was missing, in lines; or NULL */
    ReductionEnd end;
} Reduction;

void reduction_free(Reduction *reduction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reduction, reduction_free)
gboolean reduction_is_smaller(const Reduction *reduction);
json_t *reduction_to_json(const Reduction *reduction);
/* NULL for anything else. */
Reduction *reduction_from_json(const json_t *json);
