/* Movements as the rows of a table. */
#pragma once

#include "schema/finding.h"

bool changes_is_noise(const Change *row);
/* Its "verdict" is "slower" or "faster" once confirmed, "unconfirmed" for a change that reaches
 * the threshold without the repeats to prove it, and "noise" for one that does not. */
json_t *changes_row(const Change *row);
/* The row of a case, from Movements of one metric: the first, with the passes that moved. */
json_t *changes_case(const GPtrArray *changes);
/* Whether the passes' figures are parts of the total, as a peak or a size is not. */
bool changes_add_up(const char *metric);
