/* Puts the revisions of a CSV history in order, oldest first. */
#pragma once

#include "schema/formats/timeline.h"

#include <stdbool.h>

/* Numbers, dates and versions sort by their value, and other names follow the rows. Expects the
 * samples in the file's order, and the revisions and their positions by first appearance. */
bool order_revisions(Timeline *timeline, GError **error);
