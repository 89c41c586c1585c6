/* Reads the tally that a compiler has left. */
#pragma once

#include "probes/counters/reading.h"
#include "probes/runtime/tally.h"

/* Sets the running pass. After a run that succeeded, also adds each pass's counts and parent.
 * `metrics` names the tally's events, and `unit` is one step of them. */
bool rows_read(const Tally *tally, const char *const *metrics, double unit, Reading *reading,
               GError **error);
