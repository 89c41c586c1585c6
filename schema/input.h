/* An input is a file or folder that a compile read or looked for. It is known by its path and its
 * state: one of the words below, a stamp, or a digest of its bytes or of the names in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#define INPUT_ABSENT "absent"
#define INPUT_PRESENT "present" /* and nothing else of it matters */
#define INPUT_HIDDEN "hidden"   /* a file that the sandbox keeps from the compiler */
#define INPUT_UNKNOWN "unknown" /* it changed under the compile */
/* With the path "", that says that the compile could not be watched. */

/* Its size and time, which every machine that shares the file sees alike. */
char *input_stamp(const struct stat *status);
/* Whether an input cannot be in both states at once. */
bool input_states_clash(const char *one, const char *other);
