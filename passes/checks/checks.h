/* The checks on a case's output: equality, stored expectations and rules. */
#pragma once

#include "passes/compile/bench.h"

/* Call it after the last native run, since reading a model would add to the next one's peak
 * memory. False when the infrastructure failed, which the result's status then says. */
bool checks_run(Bench *bench);

/* Writes one input set into the scratch folder, and returns the command by which the pipeline's
 * runner executes `output` on it. The set is the first stored one, or else a seeded one. */
GStrv checks_run_command(const Bench *bench, const char *output, GError **error);
