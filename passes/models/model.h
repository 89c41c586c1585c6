/* What a model holds, whatever its format. Every name is valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    MODEL_CIRCLE,
    MODEL_TFLITE,
    MODEL_ONNX,
    MODEL_LLVM,
    MODEL_MLIR,
    MODEL_RELAX,
    MODEL_RELAY,
} ModelFormat;

/* All uses of one operator, in all subgraphs. One outside the format's own set is CUSTOM(Name). */
typedef struct {
    char *name;
    guint count;
    gint64 version; /* the highest; for ONNX, that of its operator set */
} Operator;

typedef struct {
    char *name;
    const char *type; /* one of tensor_type_names(), or NULL when the model records none */
    GArray *shape;    /* gint64, -1 where dynamic; NULL when the model records none */
    GStrv symbols;    /* the name of each dimension, or ""; NULL when it names none */
    bool constant;
    bool quantized;
    bool optional;
    const char *item_type; /* set for a sequence or an optional, which has no type of its own */
    GArray *item_shape;
    bool sequence;
} Tensor;

/* One use of an operator. */
typedef struct {
    const Operator *applies;
    GPtrArray *operands;  /* Tensor, or NULL for one that is left out */
    const Tensor *result; /* the first, or NULL */
    gint64 axis;
} Node;

typedef struct {
    ModelFormat format;
    GHashTable *operators; /* name to Operator */
    /* Tensor, whose names may repeat. Of Relax and Relay, only those of main's signature. NULL for
     * LLVM IR and MLIR. */
    GPtrArray *tensors;
    GPtrArray *inputs;        /* Tensor: what a caller feeds to the main graph, in order */
    GPtrArray *outputs;       /* Tensor */
    GPtrArray *nodes;         /* Node, of all subgraphs */
    GHashTable *weight_files; /* a set: where an ONNX model keeps weights, from its folder */
    GArray *scalars;          /* float: ONNX's attributes and constants of one FLOAT32 */
    guint computed_weights;   /* convolutions whose weights are not constant */
    GStrv builtins; /* the format's own operators; NULL for MLIR, which has no fixed set */
    char *gap;      /* what shows that a text was cut off, though it can be read; or NULL */
} Model;

/* Tells the format by content. An error is ERROR_INPUT, and names the cause but no file. */
Model *model_parse(const char *bytes, gsize size, GError **error);
/* The same for a file, which an error names. */
Model *model_read(const char *path, GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

const char *model_format_name(ModelFormat format);
/* Circle, TFLite or ONNX, whose every tensor and node is known. */
bool model_is_graph(const Model *model);
/* False, with the cause, for bytes that are not text. */
bool model_require_text(const char *bytes, gsize size, GError **error);
/* As in "arith.addi". Anybody can add a dialect, so MLIR has others. */
GStrv mlir_core_operators(void);
GStrv tensor_type_names(void);
/* One of those, from any letter case, FLOAT and DOUBLE. NULL for an unknown one. */
const char *tensor_type_named(const char *name);
/* As in "[1,-1,7]". */
char *shape_text(const gint64 *shape, guint rank);
