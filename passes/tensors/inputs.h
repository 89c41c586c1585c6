/* Seeded inputs, made from a model alone. The same model, seed and number give the same bytes. */
#pragma once

#include "passes/models/model.h"
#include "passes/tensors/datum.h"

enum {
    INPUTS_MIXED, /* ordinary values of both signs */
    INPUTS_NEGATIVE,
    INPUTS_POSITIVE, /* within the domain of roots, logarithms and divisions */
    INPUTS_EDGES,
    INPUTS_LARGE,
    INPUTS_ZEROS,
    INPUTS_LANDMARKS, /* half of the floats lie at the model's own constants */
    INPUTS_MORE_EDGES,
    INPUTS_SMALL, /* where an epsilon counts */
    INPUTS_WIDE,  /* values that no narrower type holds */
    INPUT_SETS,
};

/* Gives the model's inputs the sizes that `dimensions` (NAME=SIZE; may be NULL) name. */
void inputs_fix_dimensions(Model *model, const char *const *dimensions);
bool inputs_are_dynamic(const Model *model);
/* INPUT_SETS, or one less for a model that may loop as often as a wide input says. */
guint inputs_count_sets(const Model *model);
/* Set `number`, without outputs. `example` (Datum, may be NULL) holds inputs that the model is
 * known to take: it gives the shapes, and the values that cannot be guessed. */
DataSet *inputs_make(const Model *model, const GPtrArray *example, guint32 seed, guint number,
                     GError **error);
