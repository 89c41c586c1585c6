/* What cutting shares between formats. A format's cutter runs the whole model once with every
 * value as an output, and then makes a piece of each node that is new. */
#pragma once

#include "passes/generate/cut.h"
#include "passes/models/model.h"

typedef struct {
    const CutOrder *order;
    const char *file;
    GBytes *bytes;
    const Model *model;
    GHashTable *seen;   /* the keys of the nodes that were cut */
    GHashTable *counts; /* operator -> its pieces so far */
    GPtrArray *written;
    GPtrArray *left_out;
    UseParts *use; /* if set, it gets the parts and no piece is made */
    gpointer data;
} Cutting;

bool cut_onnx(Cutting *cutting, GError **error);
bool cut_circle(Cutting *cutting, GError **error);

/* Runs `exposed`, which takes the whole model's inputs and has `outputs` outputs. */
DataSet *cutting_run(const Cutting *cutting, GBytes *exposed, guint outputs, GError **error);
bool cutting_wants(const Cutting *cutting, const char *name);
void cutting_leave_out(Cutting *cutting, const char *name, const char *cause);

/* A key tells nodes apart: by operator, attributes, and the types and shapes of the operands. */
void key_add_activation(GChecksum *key, const Datum *datum);
/* A few integers are a setting, such as an axis, and count. Weights do not. */
bool key_takes_values(const char *type, gsize count);
bool cutting_is_new(Cutting *cutting, const char *name, GChecksum *key);

/* An empty set for a piece, which borrows the activations that are added to it. */
DataSet *cutting_new_set(void);
bool cutting_write(Cutting *cutting, const char *name, GBytes *piece, const DataSet *set,
                   GError **error);
