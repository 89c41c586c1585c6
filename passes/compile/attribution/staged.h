/* Staged attribution: one process for each pass, each fed the previous one's output. */
#pragma once

#include "passes/compile/bench.h"

#define START_UP "(start-up, reading, writing)"

/* Adds a row for each pass to `whole`, the reading of the pipeline in one process. */
bool staged_attribute(Bench *bench, const CounterSource *source, Reading *whole);
/* Names the pass of a case that has failed, if one pass fails alone. */
void staged_locate_failure(Bench *bench);
