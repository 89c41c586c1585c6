/* A generated model on disk, with its inputs and what a real runtime makes of them. */
#pragma once

#include "passes/checks/runners/runner.h"
#include "passes/generate/operators.h"
#include "passes/tensors/datum.h"

#define LONGEST_CHAIN 100000
/* The domain of an error which says that an operator takes no such type or dynamic axis. */
#define GENERATE_UNFIT g_quark_from_static_string("passwatch-unfit")

typedef struct {
    ModelFormat format;
    guint32 seed;
    const char *construct; /* its name; NULL for an operator, which the rest describes */
    const Recipe *recipe;
    guint length;
    const ElementType *type; /* NULL: the recipe's own */
    guint dynamic;           /* a bit for each dynamic axis of the first input */
} Specimen;

/* The runner that takes the most models of the format. */
const char *generate_runner_name(const Specimen *specimen);
/* Writes a model's folder at `path`, or for Relax and Relay its file. Without `runner->words`, no
 * outputs are expected, and no axis can be dynamic. */
bool generate_write(const Specimen *specimen, const Runner *runner, const char *path,
                    GError **error);
