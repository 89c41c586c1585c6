/* Carries what is known across a change of the config, the toolchain or the machine. */
#pragma once

#include "daemon/bisect/work.h"

/* A case that has only a new name takes over its past, and evidence of cases that have left the
 * config lies dormant. */
bool carry_names(Work *work, GError **error);
/* Measures each open slowdown again where its evidence is under other terms than today's. */
bool carry_findings(Work *work, GError **error);
