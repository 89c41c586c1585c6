/* Which of a compiler's functions no model runs, and which models are needed to run the rest. */
#pragma once

#include "passes/coverage/catalogue.h"

/* {"all", "run", "files": [{"file", "all", "run", "never": [{"name", "line"}], "unnamed"}],
 *  "smallest": [], "needless": [], "is_proven"}
 *
 * Files with the most functions that never ran come first. `build` is what {build} stands for, and
 * `under` keeps one file or folder; either may be NULL. */
json_t *functions_to_json(const Catalogue *catalogue, const char *build, const char *under,
                          GError **error);
/* Cuts its lists of files and functions down to what a page can show. */
void functions_shorten(json_t *functions);
