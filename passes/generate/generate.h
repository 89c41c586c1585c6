/* A generated model on disk, with its inputs and what a real runtime makes of them. */
#pragma once

#include "passes/checks/runners/runner.h"
#include "passes/generate/operators.h"

#define LONGEST_CHAIN 100000

typedef struct {
    const Recipe *recipe;
    ModelFormat format;
    guint length;
    guint32 seed;
} Specimen;

/* "onnx", "circle" or "tflite"; NULL for a format that cannot be generated. */
const char *generate_format_name(ModelFormat format);
/* The runner that takes the most models of the format. */
const char *generate_runner_name(const Specimen *specimen);

/* Writes an ONNX test folder or an nnpackage. A folder that holds anything but this very model is
 * refused. Without `runner->words`, no outputs are expected. */
bool generate_folder(const Specimen *specimen, const Runner *runner, const char *folder,
                     GError **error);
