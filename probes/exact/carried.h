/* A driver may start its child with an environment of its own. The variables that load the runtime
 * and lead it to the tally are carried over, or the child's passes would have no rows. */
#pragma once

enum {
    CARRIED_VARIABLES = 5,
    CARRIED_PRELOAD_BYTES = 1 << 13,
};

/* Copies them from the environment that this program starts with, if that names a tally. */
void carried_remember(char *const *environment);
/* Adds those that `environment` lacks. It has room for all. `preload` is room for one's text. */
void carried_add(char **environment, char preload[CARRIED_PRELOAD_BYTES]);
