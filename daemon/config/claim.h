/* A store holds one branch. A file beside it names that branch and the configs that have used it.
 */
#pragma once

#include "daemon/config/config.h"

/* Another config that still keeps `store` for another branch than this one's, or NULL. */
char *claim_find_rival(const Config *config, const char *store);
/* The absolute paths of the configs that have used `store`. Some may be gone. */
GPtrArray *claim_configs(const char *store);
/* Takes the config's own store for its branch, unless there is a rival. */
bool claim_store(const Config *config, GError **error);
/* The paths of the other configs that keep its branch in its store. */
GStrv claim_sharers(const Config *config);
