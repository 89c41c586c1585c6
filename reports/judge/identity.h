/* Which stored finding is which: a finding belongs to a change, whatever its hash has become. */
#pragma once

#include "reports/judge/reconcile.h"

/* Whether the finding is the one for this kind and range. */
bool identity_has_cause(const Finding *finding, FindingKind kind, const char *good,
                        const char *bad);
/* Gives each Conclusion the known finding for its change, if there is one. Yields the known
 * findings that are left over. */
GPtrArray *identity_assign(const Facts *facts, const GPtrArray *conclusions);
