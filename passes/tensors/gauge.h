/* What many executions of a model show of each of its outputs. */
#pragma once

#include "passes/tensors/datum.h"

typedef struct {
    double size; /* the largest finite magnitude */
    double step; /* of the grid on which a quantised output's floats lie; 0 when there is none */
} Gauge;

/* A Gauge for each position in `lists` of outputs. */
GArray *gauges_take(const GPtrArray *lists, bool is_quantized);
