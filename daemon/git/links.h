/* Addresses for people to follow. One that is a secret, or holds one, is never given. The project's
 * pages are on the first forge that gets alerts, or else on a well-known host of the repository.
 * Each result may be NULL, and is the caller's to free. */
#pragma once

#include "daemon/config/config.h"

/* The last part of the repository's address. */
char *link_project_name(const Config *config);
char *link_to_commit(const Config *config, const char *hash);
char *link_to_line(const Config *config, const char *hash, const char *file, int line);
