/* The inputs on which an output went wrong, kept for people: the latest for each case. */
#pragma once

#include "passes/checks/equality/equality.h"

#define MISMATCHES_ROOT ".passwatch/mismatches"

/* Where those of a case go, from the folder of the config. */
char *mismatches_folder(const char *pipeline, const char *model);
/* Saves a difference under `directory`, and drops the oldest ones beyond the limits. Returns the
 * judgment's message, with where the inputs are or why they could not be saved. */
char *mismatches_save(const char *directory, const char *pipeline, const char *model,
                      const Judgment *judgment);
