/* Judges revisions that are not on the branch, and leaves its history alone. */
#pragma once

#include "daemon/bisect/work.h"

/* Judges the job's head against its base, as a whole. */
bool gate_compare(Work *work, GError **error);
/* Judges the job's head from where it left the branch, commit by commit. */
bool gate_run_side(Work *work, const Branch *branch, GError **error);
