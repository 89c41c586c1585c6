/* The other files that a program loads or starts. */
#pragma once

#include <glib.h>

/* For an executable or a shared library, the libraries that it finds on its own path or in
 * `folders`, and not among the system's. For a script, the files that it names by a whole path. */
GStrv references_of(const char *path, GStrv folders);
