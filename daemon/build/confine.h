/* Keeps a build, and what it made, from reaching the daemon or a later build. */
#pragma once

#include "daemon/config/config.h"

/* The command that runs `argv` in the config's sandbox, here or on a node. It may write to the
 * folders `own`, which exist, and to a TMPDIR of its own. */
GStrv confine_command(const Config *config, const char *const *own, const char *const *argv);

/* With `lists_denials`, a failure ends with what the sandbox denied; that costs some time. */
GStrv confine_build(const Config *config, const char *const *own, const char *const *argv,
                    bool lists_denials);

/* Puts a copy in the folder's place, for code that may not change the original. */
bool confine_lend(const char *folder, GError **error);
/* Throws any such copy away, and brings the original back. A kill at any point loses nothing. */
bool confine_take_back(const char *folder, GError **error);
