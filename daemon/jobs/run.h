/* A run of the watched branch. */
#pragma once

#include "daemon/bisect/work.h"

/* Judges the job's head, and with a base every Nth revision on the way there. */
bool run_branch(Work *work, const Branch *branch, GError **error);
/* Goes on with the bisections that ran out of time. */
bool run_resume(Work *work, const Branch *branch, GError **error);
