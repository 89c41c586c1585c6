/* Has a compile write its course, and reads that. */
#pragma once

#include "passes/compile/bench.h"
#include "schema/course.h"

/* Takes `settings`, and adds those with which the next counted run writes its course. Without
 * `with_sizer`, only the compiler's own calls of the probe give sizes. */
GStrv course_prepare(const Bench *bench, GStrv settings, bool with_sizer);
/* NULL when the run marked no pass, or too many. */
Course *course_read(const Bench *bench);
