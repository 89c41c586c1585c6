/* The calling thread's stack of open passes, inside the compiler.
 *
 * All but runtime_start(), runtime_map() and runtime_top() are called between runtime_enter() and
 * runtime_leave(). */
#pragma once

#include "probes/runtime/tally.h"

#include <stdbool.h>
#include <stddef.h>

/* What ends an open pass. It also ends with any pass around it. */
typedef enum {
    ENDS_AT_PROBE,    /* passwatch_pass_end() */
    ENDS_AT_RETURN,   /* the return of its hooked function */
    ENDS_WITH_CALLER, /* the pass that reached it by a tail call */
    ENDS_AT_UNTIL,    /* the function that its rule names as `until` */
} Ending;

typedef struct {
    void *return_address; /* these two come first, where entry.c tells the unwinder that they are */
    void *callers_rbx;
    void *const *stack; /* where its function's return address lay */
    uint64_t started;   /* the first event's reading */
    Ending ending;
    RowNumber row;
    uint16_t nesting;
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
const char *runtime_row_name(RowNumber row, size_t *length);

/* The innermost open pass, or NULL. */
OpenPass *runtime_top(void);
/* NULL after a fault. */
OpenPass *runtime_open(RowNumber row, Ending ending);
/* Ends `pass` and all inside it. */
void runtime_close(const OpenPass *pass);
/* The same after an exception or a jump: a failure that follows is laid to the innermost pass. */
void runtime_break_off(const OpenPass *pass);

/* Charges the open pass, or lets what was spent since the last boundary go uncharged. */
void runtime_settle(bool charges);
