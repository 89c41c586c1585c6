/* Probe attribution: the compiler has marked its passes itself. */
#pragma once

#include "passes/compile/bench.h"

/* Takes a driver's start-up out of `whole`. False, with the result's status, if it has no pass. */
bool probe_attribute(Bench *bench, Reading *whole);
