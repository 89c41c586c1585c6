/* A /tmp of their own for this process's confined children, in a mount namespace.
 *
 * What they need of the real one is mounted into it. Landlock's rule for the new folder reaches
 * all of that, so there the mounts themselves are read-only, and hide what is hidden. */
#pragma once

#include "probes/process/zones.h"

/* Makes the empty `folder` that /tmp. An entry of the real one is kept in sight if a zone lies in
 * it or `words` names it. False where the system allows no such namespace, as most containers do.
 * Call it before sandbox_enter(), with one thread. */
bool private_tmp_make(const char *folder, GArray *zones, const char *words);
/* NULL while there is none. */
const char *private_tmp_folder(void);
/* Whether an entry of the folder has something mounted on it, and has to stay. */
bool private_tmp_keeps(const char *name);
/* Does nothing if there is none. Async-signal-safe, and sets errno. */
bool private_tmp_enter(void);
