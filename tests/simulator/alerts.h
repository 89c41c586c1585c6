/* Holds the alerts that people got against the findings and the truth. */
#pragma once

#include "tests/simulator/trial.h"

/* Reads those that have come since the last call. */
void alerts_audit(Trial *trial, const Truth *truth, const GPtrArray *findings);
