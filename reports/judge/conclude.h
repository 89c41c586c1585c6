/* What the changes of one case in one metric amount to. */
#pragma once

#include "schema/finding.h"

/* A pass is named in place of the total when it explains this much of the total's change. */
#define LEADING_PART (1.0 / 3)

enum {
    LISTED_PASSES = 3 /* beside a total that no single pass explains */
};

/* A Finding without a range for each kind that the rows of compare_metric() show, with the rows
 * that explain it. */
GPtrArray *changes_conclude(const GPtrArray *changes);
