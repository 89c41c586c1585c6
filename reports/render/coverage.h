/* Coverage on the terminal. */
#pragma once

#include "schema/base/json.h"

#include <stdbool.h>

/* `list` is as in schema/store/coverage.h. The gaps are named, and with `every_name` the rest. */
void coverage_print(FILE *out, const json_t *list, bool every_name);
