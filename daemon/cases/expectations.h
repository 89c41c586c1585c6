/* What lies beside a model and says how its case is checked: rules, an error, stored data. */
#pragma once

#include "daemon/cases/cases.h"

/* Finds and validates them. `path` is the model as matched, made absolute, and `file` its own file.
 * They go into the case's toolchain, so a change has the baseline measured again, but does not
 * start a new one. */
bool expectations_add(Case *item, const char *path, const char *file, GError **error);
/* For a.onnx: a.PIPELINE.SUFFIX, or else a.SUFFIX, or NULL. For a folder, also beside the folder.
 */
char *expectations_find(const char *pipeline, const char *path, const char *file,
                        const char *suffix);
