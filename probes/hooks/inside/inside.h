/* The part of the hooks that runs inside the compiler.
 *
 * A hooked function starts with a jump to its Hook, which goes on to hook_entry. That takes the
 * return address off the stack and calls the function's Prologue, so arguments on the stack stay
 * where they were, and the function returns to hook_return. */
#pragma once

#include "probes/hooks/exchange.h"
#include "probes/runtime/runtime.h"

typedef struct Hook {
    uint8_t code[16]; /* pushes `self`, and jumps to `entry` */
    const struct Hook *self;
    const void *entry;
    Site *site;
    const void *function;
    const void *prologue;
} Hook;

/* The registers that entry.c has pushed, and what lay on the stack before. */
typedef struct {
    void *arguments[6];
    void *r10, *r11, *rax, *rbx, *rbp;
    union {
        const Hook *hook;   /* on the way in */
        const void *target; /* on the way on */
    };
    void *return_address;
} Registers;

extern Exchange *exchange;
extern const char hook_entry[], hook_return[];

/* Hooks the files that were loaded since the last call. */
void hook_new_files(void);
/* The row of this call; NO_ROW when it is to have none. */
RowNumber hook_row(const Hook *hook, void *const *arguments);
