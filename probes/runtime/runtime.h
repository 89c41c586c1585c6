/* The calling thread's stack of open passes, inside the compiler.
 *
 * Whatever changes it, but runtime_finish(), is called between runtime_enter() and runtime_leave().
 */
#pragma once

#include "probes/runtime/tally.h"

#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define GOLDEN_RATIO 0x9e3779b97f4a7c15 /* Knuth's multiplier for hashing */
#define TEXT(macro) QUOTED(macro)
#define QUOTED(words) #words

/* What ends an open pass. It also ends with any pass around it. */
typedef enum {
    ENDS_AT_PROBE,     /* passwatch_pass_end() */
    ENDS_AT_RETURN,    /* the return of its hooked function, to a stub */
    ENDS_AT_STOP,      /* the same, to a watched return address */
    ENDS_WITH_CALLER,  /* the pass that reached it by a tail call */
    ENDS_WITH_STRETCH, /* the end of its inlined code */
    ENDS_AT_UNTIL,     /* the function that its rule names as `until` */
    ENDS_IN_PYTHON,    /* the return of its Python function */
    ENDS_AT_PYTHON_UNTIL,
} Ending;

typedef struct {
    /* These four are the hooks'. */
    const void *origin;
    const void *stack;          /* where its function's return address lay */
    const void *return_address; /* what lies there during the call */
    uintptr_t height;           /* of the stack, at the return that ends it at a stop */
    uint64_t started;           /* the first event's reading */
    Ending ending;
    RowNumber row; /* NO_ROW for a call that only holds inlined passes, outside any pass */
    uint16_t nesting;
    bool is_end_expected;
} OpenPass;

/* Whether there is a tally. Maps it at the first call, which a constructor makes. */
bool runtime_start(void);
/* Maps the file that `variable` names, for all processes. NULL when there is none. */
void *runtime_map(const char *variable, size_t size);

/* Starts our own work. False when there is to be none, or when this call comes from it. */
bool runtime_enter(void);
void runtime_leave(void);
void runtime_fail(TallyFault fault);

/* Makes the row if need be. NO_ROW after a fault. */
RowNumber runtime_row(const char *name, size_t length);
RowNumber runtime_row_named(const char *name);
const char *runtime_row_name(RowNumber row, size_t *length);

/* The thread's innermost pass. A thread or process that has none of its own works for the one that
 * began last. */
RowNumber runtime_working_row(void);
/* The innermost open pass, or NULL. */
OpenPass *runtime_top(void);
/* The pass around `pass`, or NULL. */
OpenPass *runtime_below(const OpenPass *pass);
/* NULL after a fault. */
OpenPass *runtime_open(RowNumber row, Ending ending);
/* Ends `pass` and all inside it. */
void runtime_close(const OpenPass *pass);
/* The same for a pass that ended at some time before now. */
void runtime_close_late(const OpenPass *pass);
/* The same after an exception or a jump: a failure that follows is laid to the innermost pass. */
void runtime_break_off(const OpenPass *pass);

/* Has the result say that the row is not exact, since its pass ended at an unknown time. */
void runtime_doubt(RowNumber row);
/* The same, unless the pass is closed in the end. */
void runtime_expect_end(OpenPass *pass);
/* Gives up the hooked calls that are no longer on the stack. */
void runtime_drop_abandoned(const void *stack);
/* Charges the open passes of a thread or a process that is about to end. */
void runtime_finish(void);

/* Charges the open pass, or lets what was spent since the last boundary go uncharged. */
void runtime_settle(bool charges);
