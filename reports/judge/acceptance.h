/* Which acceptance applies to a finding.
 *
 * An acceptance is of a change and a cost. It follows the change from a pull request to the branch
 * and through any rewriting, but it covers no more than was accepted, and the change only once. */
#pragma once

#include "reports/judge/ledger.h"
#include "reports/judge/reconcile.h"

typedef struct Acceptances Acceptances;

Acceptances *acceptances_new(const Facts *facts);
void acceptances_free(Acceptances *acceptances);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acceptances, acceptances_free)

/* An acceptance, if each Debt of `debts` has one; else NULL. Ask in the order of history. */
const Decision *acceptances_apply(Acceptances *acceptances, const Finding *finding,
                                  const GPtrArray *debts);

/* What the acceptances of one debt, the host, say of another. */
typedef enum {
    COVER_NONE,     /* the host is not accepted */
    COVER_UNSEEN,   /* they do not name the debt's case */
    COVER_EXCEEDED, /* they do, with less cost or another check */
    COVER_WHOLE,
} Cover;

Cover acceptances_cover(const Acceptances *acceptances, const Debt *host, const Debt *debt);
