/* Ends a job with its verdict. */
#pragma once

#include "daemon/bisect/work.h"

/* Ties the open findings to the job, and stores the alerts for what is new. With `has_head`, it
 * also stores what was compared there. Takes `problem`, which is NULL unless the job was cut short.
 * Fails with that, or when the infrastructure or the terms kept the job from comparing. */
bool verdict_close(Work *work, bool has_head, GError *problem, GError **error);
