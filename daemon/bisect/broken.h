/* The questions "where did the build break?" and "where was it mended?". */
#pragma once

#include "daemon/bisect/work.h"

/* Adds evidence where the build at `position`, which has been tried if it was needed, is not as
 * the evidence has it. Fails when no commit is to blame for one that is broken. */
bool broken_judge(Work *work, int position, GError **error);
