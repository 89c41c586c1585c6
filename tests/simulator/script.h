/* A history as text, one step to a line; CONTRIBUTING.md lists the steps. A step that does not fit
 * does nothing, so a failing history can be shrunk by leaving lines out. */
#pragma once

#include "tests/simulator/trial.h"

/* With `tells` it prints each step and what followed, in a form that can be played again, and ends
 * at the first fault. Exits on a line that it does not understand. */
Score script_play(const char *script, bool tells);
char *script_draw(guint32 seed);
