/* One cause is one finding, also where cases cannot narrow it down alike: some crashed around it,
 * are newer than it, or are not bisected yet. Their evidence is then a guest in the finding of the
 * narrower range, its host. */
#pragma once

#include "reports/judge/acceptance.h"

/* Maps each guest among the causes of `debts` to the Evidence that is its host.
 *
 * The hosts that overlap a guest's range have to explain it: the same check or pass, and about as
 * much cost. A guest that outlives the fix of its host had a cause of its own after all. */
GHashTable *guests_find(const GPtrArray *debts, GHashTable *patches,
                        const Acceptances *acceptances);
