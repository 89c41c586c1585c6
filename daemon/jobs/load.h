/* Sets up a job's line from the store: what people were told and decided, and how far each case was
 * judged. The points come later, as the planner asks for them. */
#pragma once

#include "daemon/measure/work.h"

/* What is to be judged. */
typedef struct {
    FindingOrigin origin;
    const Branch *branch;
    int head;  /* on `branch`; NOWHERE to take unfinished ranges further and no more */
    int floor; /* off the watched branch: where it is judged from */
    /* Of a gate: the range that its findings show, whatever merge was measured. Else NULL. */
    const Finding *shown;
} Scope;

/* A case that is new, and has the definition of one that has left the config, takes over its past.
 */
bool load_renames(Work *work, GError **error);
bool load_line(Work *work, const Commits *commits, const Scope *scope, GError **error);
