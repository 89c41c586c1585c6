/* Writes the code of a hook, and reads what else only this processor has. */
#include "probes/hooks/aarch64/fix.h"
#include "probes/hooks/inside/inside.h"

#include <setjmp.h>
#include <string.h>

enum {
    STACK_IN_JUMP_BUFFER = 13
};

static void apply(Fix fix, uint8_t *place, uintptr_t function, uintptr_t copy)
{
    uintptr_t value = 0;
    size_t size = fix == FIX_BRANCH ? sizeof(uint32_t) : sizeof value;
    memcpy(&value, place, size);
    if (fix == FIX_BRANCH)
        value = 0x14000000 | ((value + (function - copy) / 4) & 0x3ffffff);
    else
        value = (value + function) & (fix == FIX_PAGE ? ~4095UL : ~0UL);
    memcpy(place, &value, size);
}

void hook_write(Hook *hook, uint8_t *copy)
{
    /* ldr x16, self; ldr x17, entry; br x17 */
    memcpy(hook->code, (uint32_t[]){0x58000090, 0x580000b1, 0xd61f0220}, 12);

    const Prologue *prologue = &hook->site->prologue;
    memcpy(copy, prologue->code, prologue->size);
    for (int i = 0; i < prologue->fix_count; i++)
        apply(prologue->fixes[i] & FIX_MASK, copy + (prologue->fixes[i] & ~FIX_MASK),
              (uintptr_t)hook->function, (uintptr_t)copy);
}

void hook_write_jump(uint8_t *function, const Hook *hook)
{
    uint32_t branch = 0x14000000 | ((uint32_t)(((const uint8_t *)hook - function) / 4) & 0x3ffffff);
    memcpy(function, &branch, sizeof branch);
}

/* glibc scrambles the pointers in a jump buffer with a secret, which one of our own gives away. */
uintptr_t hook_stack_of_buffer(const uintptr_t *buffer)
{
    jmp_buf own;
    uintptr_t stack = 0;
    (void)_setjmp(own);
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    return buffer[STACK_IN_JUMP_BUFFER] ^ own->__jmpbuf[STACK_IN_JUMP_BUFFER] ^ stack;
}

uintptr_t hook_stack_of_context(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

void hook_check_processor(void)
{
}

/* Only the translator watches functions. */

void hook_watch(const Hook *hook)
{
    (void)hook;
}

void hook_visited(const greg_t *registers)
{
    (void)registers;
}
