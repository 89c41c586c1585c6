/* Models that come with inputs and expected outputs: ONNX test folders and nnpackages.
 *
 * A `path` is a model as the user names it: a file or a folder. A file called model.onnx counts as
 * the folder around it. */
#pragma once

#include "passes/models/model.h"
#include "passes/tensors/compare.h"

/* The second model of the source a.c is a.c#2. */
#define VARIANT_MARK "#"

/* Whether `path` is a folder that is meant as a model, even a broken one. */
bool stored_is_model_folder(const char *path);
/* The model's own file, which is `path` unless that is a folder. */
char *stored_find_model(const char *path, GError **error);
/* The folders that hold its data sets, in order. */
GPtrArray *stored_find_data(const char *path);
/* Its DataSets, perhaps none. An error is ERROR_INPUT when a file is at fault, and not when the
 * data are just of a type that passwatch lacks. */
GPtrArray *stored_read(const char *libexec, const char *path, const Model *model, GError **error);
/* What the format's own test tools accept. */
Tolerance stored_tolerance(const Model *model);
