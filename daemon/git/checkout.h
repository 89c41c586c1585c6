/* Puts a revision's sources, with its submodules, in a folder.
 *
 * A build may write to the folder's .git, whose config and hooks git would run with our rights. So
 * each checkout gets a new one, which borrows its objects from a mirror. Submodules have mirrors
 * too, so a clean checkout fetches only what is new. */
#pragma once

#include "daemon/git/repository.h"

/* For a folder that is built in again. Git's list of the files in it, the index, is kept elsewhere,
 * so that files which did not change keep their times. */
typedef struct {
    const char *indexes; /* a folder; NULL when nothing is used again */
    bool keeps_indexes;  /* for the next checkout */
    bool cleans;         /* of files that git does not know */
    bool is_as_new; /* nothing is left of the last build, but unchanged files are not written */
} Reuse;

/* It writes to the mirrors, so it needs the worker's lock. */
bool checkout_make(const Repository *repository, const char *hash, const char *folder, Reuse reuse,
                   GError **error);
