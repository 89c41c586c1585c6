/* What one job knows of the files that compiles read. It looks at each of them once.
 *
 * If a compile then finds one changed, earlier answers of inputs_hold() are out of date: ask again
 * after measuring. A file that changes twice in a job is passed over for the rest of it, so that
 * measuring again and again comes to an end. */
#pragma once

#include "daemon/config/config.h"
#include "schema/result.h"

typedef struct Inputs Inputs;

/* `is_remote`: compiles run on other machines, which may have system files of their own. */
Inputs *inputs_new(const Config *config, bool is_remote);
void inputs_free(Inputs *inputs);
/* Turns the stamps that the measuring process saw into the states that are stored, and drops what
 * is no input. */
void inputs_settle(Inputs *inputs, CaseResult *result);
/* Whether every input of a stored list is still as it was. True for 0, whatever `inputs` is. */
bool inputs_hold(Inputs *inputs, Store *store, gint64 list);
