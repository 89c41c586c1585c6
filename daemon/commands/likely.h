/* Guesses which of a compiler's functions are its passes, by running it with hooks on them all. */
#pragma once

#include "daemon/cases/cases.h"

/* Lines for a person: a `functions` key, and each one's share of the case. NULL without a guess. */
char *likely_functions(const Config *config, const char *build, const Case *item);
