/* Where each failure of a case starts and ends.
 *
 * A failure may come and go. One run that shows it proves that a revision has it, and as many clean
 * runs as its rate needs, its `tries`, show that one has not. */
#pragma once

#include "reports/judge/step.h"

/* Adds the starts and the ends to the books, and the runs that they lack. */
void failure_steps_find(const Line *line, Books *books);
