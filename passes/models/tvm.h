/* What the readers of TVM's two notations share. Each counts a module's calls of operators and its
 * constructs, and reads the signature of `main`. */
#pragma once

#include "passes/models/readers.h"

enum {
    DEEPEST_TUPLE = 32,
    HIGHEST_TVM_RANK = 64,
};

/* One that TVM's release lacks is counted as CUSTOM(name). */
void tvm_add_operator(Model *model, const char *name);
Tensor *tvm_add_input(Model *model, const char *name);
Tensor *tvm_add_output(Model *model);
/* Gives the tensor a known rank, as yet 0. */
void tvm_start_shape(Tensor *tensor);
/* `size` is -1 for a dynamic dimension, which may have a `symbol`. */
void tvm_add_dimension(Tensor *tensor, gint64 size, const char *symbol);
/* For a tensor of which only the rank is known, or with -1 not even that. */
void tvm_set_rank(Tensor *tensor, gint64 rank);
