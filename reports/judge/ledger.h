/* The books of a history: what each regression cost, and which later evidence gave it back.
 *
 * Each case on each machine has books of its own. */
#pragma once

#include "schema/evidence.h"

/* One failure, or one pass's part of a slowdown. */
typedef struct {
    const Evidence *cause;
    const Change *row; /* NULL for a failure */
    GPtrArray *passes; /* the names under which its work has run since */
    GPtrArray *payers; /* the Evidence that bore on it */
    /* In the metric's unit under `terms`, which are those of the last evidence on its series: */
    const char *terms;
    bool is_rescaled; /* they are not those of its cause */
    double size;
    double owed;
    double stretch; /* its pass's own rise over its size, which is net of what other passes fell */
    double base;    /* the level of its series before it */
    double level;
    double threshold;
    /* Once it is paid: */
    const Evidence *paid_by;
    const char *paid_at; /* the first revision that is known to be without it */
} Debt;

/* Every Debt of `evidence`, which is in the order of history. `patches` may be NULL. What wrong
 * output explains stays out of the books. */
GPtrArray *ledger_debts(const GPtrArray *evidence, GHashTable *patches);
/* How much of a cost of `size` may be left once it is fixed. */
double ledger_forgiven(const char *metric, double size, double threshold);
/* Its size, in thresholds. */
double debt_thresholds(const Debt *debt);
/* Whether it is large enough that its undoing is sure to show. */
bool debt_is_clear(const Debt *debt);
