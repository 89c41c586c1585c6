/* Which acceptance applies to a finding.
 *
 * An acceptance is of a change and a cost. It follows the change from a pull request to the branch
 * and through any rewriting, but it covers no more than was accepted, and the change only once. */
#pragma once

#include "reports/judge/reconcile.h"

typedef struct Acceptances Acceptances;

Acceptances *acceptances_new(const Facts *facts);
void acceptances_free(Acceptances *acceptances);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acceptances, acceptances_free)

/* An acceptance, if each Debt of `debts` has one; else NULL. Ask in the order of history. */
const Decision *acceptances_apply(Acceptances *acceptances, const Finding *finding,
                                  const GPtrArray *debts);
/* Whether the change of `cause` was accepted, but without the case of `other` in view. */
bool acceptances_overlook(const Acceptances *acceptances, const Evidence *cause,
                          const Evidence *other);
