/* What some tracks have confirmed spares others their repeats. */
#pragma once

#include "reports/judge/step.h"

/* Turns the guesses that others bear out into steps, and drops the doubts that a mean answers. */
void witnesses_settle(const GPtrArray *all);
