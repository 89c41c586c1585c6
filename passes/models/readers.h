/* Between formats.c and the reader of each format. A reader fills an empty model. */
#pragma once

#include "passes/models/model.h"
#include "schema/base/error.h"

bool circle_read(Model *model, const char *bytes, gsize size, GError **error);
bool onnx_read(Model *model, const char *bytes, gsize size, GError **error);
bool ir_read(Model *model, const char *bytes, gsize size, GError **error);
bool bitcode_read(Model *model, const char *bytes, gsize size, GError **error);
/* Whether the text starts like LLVM IR or MLIR. */
bool ir_recognise(const char *bytes, gsize size, ModelFormat *format);
/* Relax or Relay, as text or as the JSON that TVM saves. */
bool tvm_text_read(Model *model, const char *bytes, gsize size, GError **error);
bool tvm_json_read(Model *model, const char *bytes, gsize size, GError **error);

Model *model_new(ModelFormat format);
const Operator *model_add_operator(Model *model, const char *name, gint64 version);
/* Also counts its operator. */
Node *model_add_node(Model *model, const char *name, gint64 version);
Tensor *model_add_tensor(Model *model, const char *name);

/* Names joined by spaces. Circle's are in the order of their codes, and include TFLite's. */
extern const char CIRCLE_OPERATORS[], ONNX_OPERATORS[], LLVM_OPERATORS[];
extern const char RELAX_OPERATORS[], RELAY_OPERATORS[];
#define CIRCLE_FIRST_OPERATOR (-9)
/* NULL for a code that we do not know. */
const char *circle_type_name(gint64 code);
const char *onnx_type_name(gint64 code);
