/* How a pass's cost grows over the models that a reduction passed through. */
#pragma once

#include "schema/reduction.h"

/* "linear before, quadratic after"; NULL unless the ModelCosts show both clearly. */
char *trend_in_words(const GArray *family, const char *metric);
