/* What a build off the branch may read of the home folder. */
#pragma once

#include "daemon/config/config.h"

/* The config's sandbox, which also hides the home folder but for toolchains, their settings, and
 * what the config names. */
Sandbox home_hidden_sandbox(const Config *config);
