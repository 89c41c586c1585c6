/* What the changes of one case between two revisions amount to. */
#pragma once

#include "schema/evidence.h"

/* Evidence, still without a range, for each kind that a metric shows, with the series that explain
 * it. `changes` are those of compare_results(). */
GPtrArray *changes_conclude(const GPtrArray *changes);
