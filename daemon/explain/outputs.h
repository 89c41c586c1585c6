/* How the outputs of two revisions differ. */
#pragma once

#include "daemon/config/config.h"

/* The hunks of a unified diff, cut to a length for reading; NULL for equal texts. */
char *outputs_diff(const Config *config, const char *before, const char *after);
