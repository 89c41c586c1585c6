/* What a model's inputs are, and which values its operators can take from each. */
#pragma once

#include "passes/models/model.h"

/* From the most values to the fewest. */
typedef enum {
    USE_DATA,
    USE_DIVISOR, /* an integer that may not be 0 */
    USE_INDEX,
    USE_AXES,
    USE_SIZE, /* a shape, a count, a scale or another setting of an operator */
} Use;

typedef struct {
    Use use;
    gint64 extent; /* an index stays below this; 0 when only the running model knows */
} Demand;

/* A Demand for each of the model's inputs. */
GArray *signature_demands(const Model *model);
