/* The part of the hooks that runs inside the compiler.
 *
 * A hooked function starts with a jump to its Hook, which goes on to hook_entry. That takes the
 * return address off the stack and has a stub call the function's Prologue, so arguments on the
 * stack stay where they were, and the function returns to the stub.
 *
 * A watched function is not changed. The translator says when a thread comes to it. */
#pragma once

#include "probes/hooks/exchange.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/runtime.h"

#include <ucontext.h>

/* The order of constructors. */
#define HOOKS_START 200
#define AFTER_HOOKS_START 201

#define STUBS 32768
#ifdef __aarch64__
#define STUB_BYTES 8
#define STUB_CALL_BYTES 0
#define JUMP_REACH (127L << 20)
#define KEPT_REGISTERS 12
#define RETURN_ADDRESS_STAYS false /* it lies on the stack only while a hook is at work */
#else
#define STUB_BYTES 20
#define STUB_CALL_BYTES 9     /* after which its function returns to it */
#define JUMP_REACH (1L << 30) /* half, which leaves the rest for what a prologue refers to */
#define KEPT_REGISTERS 5
#define RETURN_ADDRESS_STAYS true
#endif

typedef struct Hook {
    uint8_t code[16]; /* hands `self` over, and jumps to `entry` */
    const struct Hook *self;
    const void *entry;
    Site *site;
    const void *function;
    const void *prologue;
    /* The two ways by which its return is seen. */
    const char *stubs;
    ReaderVisitor *visitor;
} Hook;

/* The registers that entry.c has pushed, and what lay on the stack before. */
typedef struct {
    void *arguments[6];
    void *others[KEPT_REGISTERS];
    union {
        const Hook *hook;   /* on the way in */
        const void *target; /* on the way on */
    };
    const char *return_address;
} Registers;

extern Exchange *exchange;
extern const char hook_entry[], hook_stubs[];

/* These five are in the processor's own folder. */
void hook_check_processor(void);
/* Writes the hook's code, and its site's Prologue to `copy`. */
void hook_write(Hook *hook, uint8_t *copy);
void hook_write_jump(uint8_t *function, const Hook *hook);
/* Where the stack will be after a jump to a jmp_buf, or to a context. */
uintptr_t hook_stack_of_buffer(const uintptr_t *buffer);
uintptr_t hook_stack_of_context(const ucontext_t *context);

/* Gives the sites for `count` paths, each of which ends in a zero byte. */
bool hook_ask(const char *paths, size_t bytes, size_t count, SiteRange *answers);
/* Hooks the files that were loaded since the last call. */
void hook_new_files(void);
/* Has the translator watch the hook's function. Does nothing under another counter. */
void hook_watch(const Hook *hook);
void hook_visited(const greg_t *registers);

/* What the call of a site's function does, apart from opening a pass that ends at its return.
 * True if it is to open one. `stack` is where its return address lies. */
bool hook_reach(const Hook *hook, void *const *arguments, const void *stack);
/* The same with that pass. True if the return address is now a stub's. */
bool hook_call(const Hook *hook, void *const *arguments, const char **stack);
/* The call that `pass` belongs to, or NULL. */
const OpenPass *hook_call_of(const OpenPass *pass);
/* Ends a call, and gives up the calls that are still open inside it. */
void hook_close_call(const OpenPass *call);
/* The row of this call; NO_ROW when it is to have none. */
RowNumber hook_row(const Hook *hook, void *const *arguments);
/* The same for a site that is named by its text, with or without the parent's name. */
RowNumber hook_row_of_text(Site *site);
/* Copies what is readable of `size` bytes at an address that may be no address at all. */
size_t hook_peek(void *copy, const void *address, size_t size);
