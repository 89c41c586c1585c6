/* A model that we made, on disk and in a runtime. */
#pragma once

#include "passes/checks/runners/runner.h"
#include "passes/models/model.h"

/* As in "onnx". NULL for a format that we never write. */
const char *folder_format_name(ModelFormat format);
/* Writes an ONNX test folder or an nnpackage, with `rules` unless that is NULL. A folder that holds
 * anything but this very model is refused. */
bool folder_write(const char *folder, GBytes *model, const DataSet *set, const char *rules,
                  const char *libexec, GError **error);
/* The same for a model that is one file of text. */
bool folder_write_text(const char *path, const char *text, GError **error);
/* As runner_run(), for a model that is not on disk. */
GPtrArray *folder_run(const Runner *runner, ModelFormat format, GBytes *model,
                      const GPtrArray *sets, GError **error);
