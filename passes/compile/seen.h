/* The files that a compile used, and how the measuring process saw them. */
#pragma once

#include "passes/compile/bench.h"

/* Watches what runs on the bench from now on. */
void seen_start(Bench *bench);
bool seen_has_started(const Bench *bench);
/* Whether the watch may have added noticeably to a run of `seconds`. */
bool seen_has_slowed(const Bench *bench, double seconds);
/* Gives the result its `inputs`, each with a stamp. */
void seen_finish(Bench *bench);
/* All of that for one more native compile, whose outcome is not the case's. */
void seen_run_aside(Bench *bench);
