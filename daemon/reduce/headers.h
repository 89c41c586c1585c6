/* The headers of a C source. A bug report is better without them, and most of the cost may lie in
 * them. */
#pragma once

#include "daemon/reduce/symptom.h"

/* Also for C++ and their dialects. */
bool headers_suit(const char *model);
/* Whether the file is a C source that the pipeline compiles without any header. */
bool headers_are_needless(const char *file, const Pipeline *pipeline);
/* Takes them out of a table whose keys are paths. */
void headers_leave_out(GHashTable *inputs);
/* The model after the preprocessor, if it has headers and still shows the symptom; or NULL. */
GBytes *headers_take_in(const Symptom *symptom, Sides *sides, GBytes *model);
