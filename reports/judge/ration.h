/* On a busy machine single runs suggest a stall in many cases every night, and repeating them all
 * would cost more than the night. So the corpus decides which are worth it: a case that stands out
 * from the others, and a few for the passes in which most cases agree. The rest follow only once
 * one of those is confirmed. */
#pragma once

#include "reports/judge/step.h"

/* Drops the doubts about stalls that get no repeats. */
void ration_stalls(const GPtrArray *all);
