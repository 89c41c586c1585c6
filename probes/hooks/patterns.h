/* Names of functions, and the patterns that users write for them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What stands before the last `::` of a name, outside template arguments. To be freed. */
char *name_scope(const char *name);
/* Whether a function's name fits the pattern. */
bool pattern_matches(const char *pattern, const char *name);
/* What the pattern's first star stands for, at the least. NULL if it does not fit or has none. */
char *pattern_starred(const char *pattern, const char *name);
/* The letters with which the pattern ends, and which a matching name holds. May be "". */
const char *pattern_last_word(const char *pattern);
