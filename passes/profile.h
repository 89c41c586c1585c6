/* Profiles one pass of a case. */
#pragma once

#include "passes/compile/bench.h"

/* {"profile", "course", "output"}, all from one run. `pass` may be TOTAL. For a `metric` of the
 * produced code, that is profiled instead. A pass that the compiler does not run has an empty
 * profile. The course is null where no pass is marked, and the output unless it is text. */
json_t *profile_case(const Plan *plan, const char *pass, const char *metric, bool with_course,
                     GError **error);

/* The recordings of a whole compile, and the file that names Python's functions in them. */
GPtrArray *profile_record_whole(Bench *bench, GError **error);
char *profile_python_names(const Bench *bench);
