/* The graph of one operator, or of a chain of it. */
#pragma once

#include "passes/generate/graph.h"
#include "passes/generate/operators.h"

/* The format has to have the operator. `type` is the chosen one, as in form.h. */
Graph *chain_build(const Recipe *recipe, ModelFormat format, const ElementType *type, guint length,
                   guint32 seed);
