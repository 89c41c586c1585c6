/* The sites in one executable or shared library. */
#pragma once

#include "probes/hooks/classes.h"
#include "probes/hooks/sites.h"

/* Whether a file of this name may have any. */
bool native_may_have_sites(const Sites *sites, const char *name);
/* The hooks themselves run on some libraries, and no pass is in those. */
bool native_is_runtime(const char *name);
void native_add_sites(Sites *sites, const char *name, Symbols *symbols, const Classes *classes);
