/* Fills our mirror from the watched repository, be that whole, shallow or partial. The worker's,
 * as are repository_fetch() and repository_obtain().
 *
 * The mirror of a partial clone is partial too. It reads the files that the clone has from there,
 * and fetches the others from where the clone would, so the clone is never written to. */
#pragma once

#include "daemon/git/repository.h"

/* Makes sure that every file of the revision is at hand. */
bool mirror_complete(const Repository *repository, const char *hash, GError **error);
/* Whether the watched branch holds the revision. */
bool mirror_is_on_branch(const Repository *repository, const char *hash);
/* Where relative addresses of submodules start: for a clone, at what it was cloned from. */
const char *mirror_origin(const Repository *repository);

/* Makes or mends a bare repository. A new one has names like `hash`. */
bool mirror_make(const Repository *repository, const char *folder, const char *hash,
                 GError **error);
/* For `git init`. */
const char *mirror_format_option(const char *hash);
