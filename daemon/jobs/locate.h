/* Gives a job's open slowdowns their profiles, before anybody is told of them. */
#pragma once

#include "daemon/bisect/work.h"

/* Nothing is built for it, and a profile that fails does not fail the job. */
void locate_slowdowns(Work *work);
