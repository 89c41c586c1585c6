/* The original model's behaviour, against which any number of outputs can be held. */
#pragma once

#include "passes/checks/runners/runner.h"
#include "passes/models/model.h"
#include "passes/tensors/compare.h"

#define DEFAULT_SEED 1

typedef struct {
    const Runner *runner;
    const char *model;             /* as the user names it: a file or a folder */
    const char *file;              /* what the runner executes for it */
    const char *const *dimensions; /* NAME=SIZE for dynamic dimensions; may be NULL */
    Tolerance tolerance;
    guint32 seed;
} OriginalOrder;

typedef struct {
    OriginalOrder order;
    Model *model;           /* NULL for a program */
    GPtrArray *sets;        /* DataSet; stored ones come first, and have their expected outputs */
    guint stored;           /* how many those are */
    GPtrArray *answers;     /* DataSet: its answer to each */
    GHashTable *neighbours; /* by answer, made on demand */
    bool is_erratic;        /* it gave two answers to one set */
    char *obstacle;         /* why there are no sets, or NULL */
} Original;

/* Keeps the pointers of `order`. Fails for a model or a data set that cannot be read, and for a
 * runner that does not work. */
Original *original_run(const OriginalOrder *order, GError **error);
void original_free(Original *original);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Original, original_free)
/* Its `sets` alone, without running it. There is at least one. */
GPtrArray *original_inputs(const OriginalOrder *order, GError **error);

/* The tolerances that suit it. */
Allowance original_comparison(const Original *original);
/* Runs it again, on the inputs of one of its `answers` and on some that differ as if by rounding.
 * Gives their lists of outputs, and keeps them. */
const GPtrArray *original_neighbours(Original *original, DataSet *answer, GError **error);
