/* Sites in a file, so that one case's search of a build serves the others. The folder has to be out
 * of the compiler's reach. Whatever goes wrong with it only costs another search. */
#pragma once

#include "probes/hooks/sites.h"

/* `ranges` has the SiteRange of each file that was searched last. Also clears old memos away. */
void memo_write(const char *path, const Sites *sites, const GArray *ranges);
/* Replaces both, but for what runs have reached. False if there is none, and both are untouched. */
bool memo_read(const char *path, Sites *sites, GArray *ranges);
