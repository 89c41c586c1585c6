/* The branches of the watched repository, which decide whose code is trusted: only someone who may
 * write to the repository can put a commit on one. A forge's word that a pull request is "from this
 * repository" is not enough, since Gitea says that of any reader's AGit push.
 *
 * These run git and may wait for the network, so call them outside a transaction. */
#pragma once

#include "daemon/git/repository.h"

typedef struct {
    Repository *repository;
    GHashTable *tips; /* branch -> hash */
} Branches;

bool branches_list(Branches *branches, const Config *config, GError **error);
void branches_clear(Branches *branches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Branches, branches_clear)
bool branches_hold(const Branches *branches, const char *hash);
