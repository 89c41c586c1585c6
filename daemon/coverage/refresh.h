/* Keeps the stored coverage fresh. */
#pragma once

#include "daemon/measure/work.h"

/* For a scheduled job that has its verdict, which nothing here changes. A failure is said on
 * standard error, and a more urgent job ends it. */
void coverage_refresh(Work *work);
