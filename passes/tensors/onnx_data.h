/* The input_N.pb and output_N.pb of an ONNX test_data_set folder. */
#pragma once

#include "passes/models/model.h"
#include "passes/models/protobuf.h"
#include "passes/tensors/datum.h"

#include <onnx.pb-c.h>

/* Makes the folder. A set may lack outputs. */
bool onnx_data_write(const char *folder, const DataSet *set, const Model *model, GError **error);
DataSet *onnx_data_read(const char *folder, const Model *model, GError **error);
/* A file does not say whether it is a tensor, a sequence or an optional; `declared` does. */
Datum *onnx_data_parse(const char *bytes, gsize size, const Tensor *declared, GError **error);
/* The message points into `tensor`. */
Onnx__TensorProto *onnx_data_to_tensor(const Datum *tensor, Arena *arena);
