/* The produced code's speed: runs a case's output, and counts that run as the metrics run_*. */
#pragma once

#include "passes/compile/bench.h"

/* A runner marks the execution itself under this name, which leaves its start-up out. */
#define RUN_ROW "run"

/* The command that runs `output`, which this links if need be. */
GStrv produced_command(Bench *bench, const char *output, GError **error);
/* Adds one value for each native repeat of the plan, unless the pipeline runs nothing. A program
 * that fails is a failed check. False when the infrastructure failed. */
bool produced_measure(Bench *bench);
/* For bench_count(). The program runs beside the config, wherever it was compiled. */
Counting produced_wishes(const Bench *bench);
