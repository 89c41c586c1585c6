/* Executes a model. A runner decides nothing: it takes inputs and gives outputs.
 *
 * A runner of tensors is started as `... MODEL FOLDER...`, and finds each set's inputs in a folder,
 * as in passes/tensors/npy.h. A program has no inputs, and two outputs: its exit status and
 * what it printed. */
#pragma once

#include "passes/checks/runners/kinds.h"
#include "passes/tensors/datum.h"
#include "probes/process/process.h"

typedef struct {
    /* A kind's name, or the user's command, with {model} and perhaps {data}. */
    const char *const *words;
    const char *tool; /* its Python or lli; NULL: the one on the PATH */
    const char *libexec;
    const char *scratch;            /* a folder, in which the runner makes and removes its own */
    const char *directory;          /* NULL: this process's */
    const char *const *environment; /* NULL: this process's */
    double timeout;                 /* seconds for one process; 0: none */
} Runner;

bool runner_takes_tensors(const Runner *runner);
/* Whether the runner ended so because its package is not installed. */
bool runner_lacks_runtime(const char *const *words, const Outcome *outcome);
/* Whether a failure says that the runtime lacks an operator, not that the model is wrong. */
bool runner_lacks_operator(const char *failure);
/* Whether it says that an input does not have the shape that the model declares. */
bool runner_refused_shape(const char *failure);

/* A DataSet for each of `sets`, with the same inputs, and either outputs or the failure. A model
 * that cannot be loaded fails every set. NULL only when the runner itself does not work. */
GPtrArray *runner_run(const Runner *runner, const char *model, const GPtrArray *sets,
                      GError **error);
/* Writes the inputs into `folder`, and returns the command that runs `model` on them. */
GStrv runner_prepare(const Runner *runner, const char *model, const DataSet *set,
                     const char *folder, GError **error);
bool runner_write_inputs(const char *folder, const GPtrArray *inputs, GError **error);
