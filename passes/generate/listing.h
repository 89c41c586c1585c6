/* The graphs that constructs/onnx.graphs and constructs/circle.graphs spell out. */
#pragma once

#include "passes/models/model.h"

/* The lines of a model or a subgraph, its head first. NULL when the format has none of the name. */
GStrv listing_lines(ModelFormat format, const char *name);
/* The names of its models. */
GStrv listing_models(ModelFormat format);
