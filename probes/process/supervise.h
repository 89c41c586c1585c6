/* Leaving no process behind.
 *
 * A supervising process adopts the orphans of its descendants, and keeps SIGTERM, SIGINT and
 * SIGHUP pending: whatever waits for a child then fails, and the error unwinds to main(). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Call before any thread starts. With `ends_with_parent`, the parent's death is a stop request. */
void supervise_start(bool ends_with_parent);
/* Fails with PROBES_ERROR_STOPPED once a stop was requested. */
bool supervise_may_go_on(GError **error);
/* A descriptor that becomes readable at a stop request. */
int supervise_open_stop_request(void);

typedef struct {
    double cpu_time;
    double peak_memory; /* of the largest */
} Usage;

/* Kills and reaps every descendant, and says what they used. No other thread may be running a
 * child. */
Usage supervise_sweep(void);
