/* Probe attribution: the compiler has marked its passes, by itself or through hooks. */
#pragma once

#include "passes/compile/bench.h"

/* Takes a driver's start-up out of `whole`, and gives the result its nesting. False, with the
 * result's status, if passes are missing. */
bool probe_attribute(Bench *bench, Reading *whole);
