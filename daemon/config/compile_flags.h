/* What of a build's command says how its file is to be compiled. */
#pragma once

#include <glib.h>

/* The command's flags, with response files spelt out. Left out are launchers, the compiler,
 * sources, whatever writes a file, and what holds only for the build's own compiler: precompiled
 * headers and -Werror. NULL for a command that compiles no source into code. `*compiler` is one of
 * `words`. */
GStrv compile_flags(GStrv words, const char *folder, const char *file, const char **compiler);
