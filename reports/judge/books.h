/* The books of one case in one metric: what is left of each slowdown once the later steps are
 * entered.
 *
 * A gain pays slowdowns in the rows that they raised, and never more than the total fell. Where it
 * fell in one row and rose in another, the work has only moved, and what is owed moves with it. A
 * rise that undoes a gain takes back what that gain paid. */
#pragma once

#include "reports/judge/step.h"

typedef struct {
    const Line *line;
    const GPtrArray *others; /* all Steps of the case, with its failures; may be NULL */
    GHashTable *culprits;    /* the hashes at which some regression ends; may be NULL */
} Setting;

/* `steps` are in order. Sets what is left of each, and the kind of a rise that is no slowdown. */
void books_balance(const Setting *setting, const GPtrArray *steps);
/* What may be left of a slowdown that is fixed. */
double books_forgiven(const Step *slowdown);
/* Nothing is left of it from `position` on. */
void books_close(Step *slowdown, int position, bool is_proven);
/* The factor from its `open` rows to an amount that they make up. */
double books_scale(const Step *slowdown, double amount);
