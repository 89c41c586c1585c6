/* Writes the code of a hook, and reads what else only this processor has. */
#include "probes/hooks/inside/inside.h"

#include <string.h>

enum {
    STACK_IN_JUMP_BUFFER = 6,
    SCRAMBLING_TURN = 17,
};

static void write_distance(uint8_t *field, const void *target)
{
    int32_t distance = (int32_t)((const uint8_t *)target - (field + sizeof distance));
    memcpy(field, &distance, sizeof distance);
}

void hook_write(Hook *hook, uint8_t *copy)
{
    /* push [rip + ...], and jmp [rip + ...] */
    memcpy(hook->code, (uint8_t[]){0xff, 0x35, 0, 0, 0, 0, 0xff, 0x25}, 8);
    write_distance(hook->code + 2, (const void *)&hook->self);
    write_distance(hook->code + 8, (const void *)&hook->entry);

    const Prologue *prologue = &hook->site->prologue;
    memcpy(copy, prologue->code, prologue->size);
    for (int i = 0; i < prologue->fix_count; i++) {
        int32_t distance;
        memcpy(&distance, copy + prologue->fixes[i], sizeof distance);
        distance -= (int32_t)(copy - (const uint8_t *)hook->function);
        memcpy(copy + prologue->fixes[i], &distance, sizeof distance);
    }
}

void hook_write_jump(uint8_t *function, const Hook *hook)
{
    function[0] = 0xe9;
    write_distance(function + 1, hook);
}

/* glibc scrambles the pointers in a jump buffer with a secret of the thread. */
uintptr_t hook_stack_of_buffer(const uintptr_t *buffer)
{
    uintptr_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    uintptr_t kept = buffer[STACK_IN_JUMP_BUFFER];
    return (kept >> SCRAMBLING_TURN | kept << (64 - SCRAMBLING_TURN)) ^ secret;
}

uintptr_t hook_stack_of_context(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}
