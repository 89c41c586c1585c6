/* What works on this machine, and why the rest does not. */
#pragma once

#include "daemon/config/config.h"

/* Adds a {"name", "ok", "message"} to `checks` for each thing that it tries, and yields whether all
 * that is needed works. `config` may be NULL, as may `build`, the folder that {build} stands for.
 */
bool doctor_check(json_t *checks, const Config *config, const char *build, GError **error);
