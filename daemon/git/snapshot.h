/* The working tree of a local repository, as a commit that only the mirror has. */
#pragma once

#include "daemon/git/repository.h"

/* The same tree gives the same hash, and one without changes gives that of its HEAD. It has every
 * tracked and staged file, and the new files that git does not ignore and no compiler made. The
 * worker's alone. */
char *snapshot_take(const Repository *repository, GError **error);
