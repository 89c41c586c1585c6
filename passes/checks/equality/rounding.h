/* Inputs as rounding moves them, which show how sensitive a model is. */
#pragma once

#include "passes/models/model.h"
#include "passes/tensors/datum.h"

/* Whether the model rounds its values to 8 or 16 bits on the way. */
bool inputs_get_quantized(const Model *model);
/* A copy in which each value has moved by a few units of a float's last place, or by a step of a
 * quantised model. An odd `number` goes the other way than the one before it. */
DataSet *inputs_nudge(const Model *model, const DataSet *set, guint number);
/* Whether all floats are such as 0 and 2.5, which hit a model's boundaries on purpose. */
bool inputs_are_round(const DataSet *set);
