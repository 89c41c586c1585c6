/* Paths in a config, which start at its folder or with ~. The Yaml's context is the Config. */
#pragma once

#include "daemon/config/yaml.h"

ReadValue read_path;  /* char *, absolute */
ReadValue read_paths; /* GStrv, likewise */

/* `typed` with the home folder in place of a ~ that starts it. */
char *path_expand_home(const char *typed);
