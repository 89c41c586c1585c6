/* The produced code's speed: runs a case's output, and counts that run as the metrics run_*. */
#pragma once

#include "passes/compile/bench.h"

/* Adds one value for each native repeat of the plan, unless the pipeline runs nothing. A program
 * that fails is a failed check. False when the infrastructure failed. */
bool produced_measure(Bench *bench);
