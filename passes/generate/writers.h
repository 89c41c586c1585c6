/* A graph as the bytes of a model file. */
#pragma once

#include "passes/generate/graph.h"
#include "passes/models/protobuf.h"

#include <onnx.pb-c.h>

GBytes *onnx_write(const Graph *graph);
/* A size of -1 is left open. */
Onnx__ValueInfoProto *onnx_describe(Arena *arena, char *name, const ElementType *type,
                                    const gint64 *sizes, guint rank);
/* As Circle or as TFLite. */
GBytes *circle_write(const Graph *graph, ModelFormat format);
/* The schema's codes for an operator and a type that it has. */
int circle_code(const char *name);
int circle_type_code(const ElementType *type);
