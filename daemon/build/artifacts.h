/* Keeps what a build made, so that measuring it later runs that revision's own code.
 *
 * Artifacts lead on to other files, by links, by their libraries and as scripts. Whatever the build
 * made among those is kept too, or refused where it cannot be. Whatever it left alone is installed,
 * and the artifacts hold only for as long as that stays as it is. */
#pragma once

#include "daemon/config/config.h"

/* Copies the artifacts from the site to the new folder `tree`. `started` is a file as old as the
 * build. Yields a stamp for each installed path that they lead to. */
json_t *artifacts_keep(const Config *config, const char *site, const char *tree,
                       const char *started, GError **error);
bool artifacts_are_current(json_t *stamps);
