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

typedef struct Original {
    OriginalOrder order;
    Model *model;             /* NULL for a program */
    GPtrArray *sets;          /* DataSet; stored ones come first, and have their expected outputs */
    guint stored;             /* how many those are */
    const char *reference[2]; /* the name of the other implementation that answered, if one did */
    char *reference_failure;  /* why it could not, or NULL */
    GPtrArray *answers;       /* DataSet: its answer to each */
    GArray *gauges;           /* Gauge */
    GHashTable *neighbours;   /* by answer, made on demand */
    struct Original *at_home; /* made on demand */
    bool is_erratic;          /* it gave two answers to one set */
    char *obstacle;           /* why there are no sets, or NULL */
    bool lacks_reader;        /* that is this installation's fault */
} Original;

/* Keeps the pointers of `order`. Fails for a model or a data set that cannot be read, and for a
 * runner that does not work. */
Original *original_run(const OriginalOrder *order, GError **error);
void original_free(Original *original);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Original, original_free)
/* Its `sets` alone, without running it. There is at least one. */
GPtrArray *original_inputs(const OriginalOrder *order, GError **error);

/* What the order's runner answers for `file`, which stands for the same model. */
GPtrArray *original_run_output(const Original *original, const char *file, const GPtrArray *sets,
                               GError **error);
/* For an original that a reference answered: the same, as the order's own runner executes it. */
Original *original_at_home(Original *original, GError **error);

/* Leaves set number `set` out from now on, for the reason for which `failed` did. */
void original_drop_answer(Original *original, guint set, const DataSet *failed);

/* The tolerances that suit its answer to set number `set`. */
Allowance original_comparison(const Original *original, guint set);
/* Runs it again, on the inputs of that set and on some that differ as if by rounding.
 * Gives their lists of outputs, and keeps them. */
const GPtrArray *original_neighbours(Original *original, guint set, GError **error);
