/* The tally and the calling thread's open passes. Only runtime.c changes the passes. state.c
 * answers questions about them and reads no counter, so a reader or the course may ask it. */
#pragma once

#include "probes/runtime/runtime.h"

#include <sys/types.h>

typedef struct {
    unsigned times_open[1 + TALLY_ROWS]; /* by row */
    OpenPass passes[TALLY_DEPTH];
} Stack;

typedef struct {
    pid_t process; /* in which its counters were opened, or 0 */
    bool is_main;
    bool is_inside;
    bool has_broken_off;
    int saved_errno;
    int event_count;
    unsigned depth;
    unsigned inherited; /* the passes that were open at a fork are the parent's */
    uint64_t last[TALLY_EVENTS];
    Stack *stack;
} Thread;

extern Tally *tally;
extern _Thread_local Thread thread;

static inline RowNumber running_row(void)
{
    return thread.depth > thread.inherited ? thread.stack->passes[thread.depth - 1].row : NO_ROW;
}
