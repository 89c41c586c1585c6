/* A pipeline's `functions`. */
#pragma once

#include "daemon/config/yaml.h"

/* GPtrArray * of HookRule. The entries go before those that a preset gave. */
ReadValue read_functions;
