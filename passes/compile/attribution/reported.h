/* Reported attribution: the times in the report of LLVM's -time-passes. */
#pragma once

#include "passes/compile/bench.h"

/* Adds a row for each pass in the file {report} to `native`, the run that wrote it. */
bool reported_attribute(Bench *bench, Reading *native);
