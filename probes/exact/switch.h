/* The routines of switch.S, and where they and translated code find a thread's fields from gs. */
#pragma once

#define GS_REGISTERS (-8192)
#define GS_RSP (GS_REGISTERS + 15 * 8)
#define GS_TARGET (GS_REGISTERS + 16 * 8)
#define GS_FLAGS (GS_REGISTERS + 17 * 8)
#define GS_SPILL (GS_REGISTERS + 18 * 8)
#define GS_RESUME (GS_REGISTERS + 19 * 8)
#define GS_OWN_RSP (GS_REGISTERS + 20 * 8)
#define GS_TRAP_FLAG (GS_REGISTERS + 21 * 8)
#define GS_SELF (GS_REGISTERS + 22 * 8)
#define GS_EXIT (GS_REGISTERS + 23 * 8)

/* Ways out of the cache that are no block's own exits. The address is in GS_TARGET. */
#define LEFT_AT_JUMP (-1)
#define LEFT_AT_CALL (-2)
#define LEFT_FOR_SIGNAL (-3)

/* What a system call gives when a signal has to be delivered first. The kernel never gives it. */
#define RESTART (-512)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Runs the cache from GS_RESUME on the program's registers, until it jumps to leave_cache. */
void enter_cache(void);
extern const char missed_jump[], missed_call[], missed_landing[], missed_return[], leave_cache[];

/* A system call that does not start, or start again, while the thread holds a signal. */
long interruptible_call(long number, const uint64_t arguments[6]);
extern const char interruptible_check[], interruptible_syscall[], interruptible_restart[];

/* Copies to or from an address that the program gave. False if that faults. */
bool careful_copy(void *to, const void *from, size_t size);
extern const char careful_move[], careful_failure[];

/* clone(2). The child calls thread_begin() with `thread`, on `stack`. */
long clone_onto(uint64_t flags, void *stack, uint64_t parent_id, uint64_t child_id, uint64_t tls,
                void *thread);
void return_from_signal(void);
#endif
