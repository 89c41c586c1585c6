/* The sites of one Python function, which a process has named as exchange.h describes. */
#pragma once

#include "probes/hooks/sites.h"

/* Whether any rule may mean a Python function. */
bool python_is_wanted(const GPtrArray *rules);
bool python_is_question(const char *question);
/* The function's name, to be freed. A class's ends in a dot. */
char *python_name_in(const char *question);
void python_add_sites(Sites *sites, const char *question);
