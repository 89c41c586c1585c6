/* The remainder: by how much a case's level has moved beyond its steps.
 *
 * It is taken between two points directly, so the noise of the nights in between does not add up.
 * Small steps downwards pay slowdowns as a gain does. Upwards they are drift, which gets a step of
 * its own once it is large. */
#pragma once

#include "reports/judge/step.h"

/* `steps` are the case's in `rows`, in order, and balanced. */
void remainder_enter(const Line *line, Books *books, const Rows *rows, const GPtrArray *steps);
