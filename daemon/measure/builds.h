/* The builds of one job. Each is noted on the line. A build that fails is no error. */
#pragma once

#include "daemon/measure/work.h"

/* Builds unless the artifacts are kept, or this job has seen the build fail. */
bool builds_provide(Work *work, int position, GError **error);
/* Builds in any case. */
bool builds_make(Work *work, int position, GError **error);
/* Notes that the revision was built once, as a stored result shows. */
void builds_note_earlier(Work *work, int position);
