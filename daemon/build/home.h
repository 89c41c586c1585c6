/* What code from off the branch may read of the home folder. */
#pragma once

#include "daemon/git/repository.h"

/* Raises the config's Guard if the revision, which may be NULL, is off the branch. From then on the
 * home folder is hidden from every build and compiler, so that all sides of a comparison fare
 * alike. Toolchains, their settings and what the config names stay open. Call it before making an
 * executor. */
void home_guard_against(const Repository *repository, const char *hash);
