/* Where the cost of a case moves.
 *
 * Neighbouring points are compared where the case has not been judged yet, and across the steps
 * that people were told of. Whatever lies between other neighbours is remainder (remainder.h). */
#pragma once

#include "reports/judge/step.h"

/* Adds the steps between its points to the books, and the repeats that they lack. */
void cost_steps_find(const Line *line, Books *books);
/* Adds the told steps that no step of its points speaks for. */
void cost_steps_remember(const Line *line, Books *books);

/* The Points that give a cost in `rows`, by position. */
GPtrArray *cost_points(const Books *books, const Rows *rows);
