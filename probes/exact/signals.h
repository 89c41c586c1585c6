/* Signals. The program's handlers run translated, and see only the program's addresses.
 *
 * The kernel delivers to the translator, on a stack of its own (catcher.c). That holds the signal,
 * blocks all others, and gets the thread out of the cache with the program's true registers. The
 * dispatcher then builds the frame that the kernel would have built (signals.c).
 *
 * The translator needs SIGSEGV and SIGTRAP itself, so it only pretends to block or ignore them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define SIGNALS 64
#define SIGNAL_BIT(number) (1UL << ((number) - 1))
#define ALWAYS_CAUGHT (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGTRAP))
#define FAULTS (ALWAYS_CAUGHT | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE))

struct Thread;

/* As the kernel takes it. */
typedef struct {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
} Action;

typedef struct {
    Action *actions;                 /* by signal; the process's, or `own_actions` */
    Action own_actions[SIGNALS + 1]; /* a vfork child's */
    uint64_t mask;
    uint64_t waiting_mask; /* that of a call like sigsuspend, which the held signal ended */
    bool was_waiting;
    _Atomic uint64_t postponed; /* to be sent again once they are not blocked */
    stack_t alternate_stack;
    siginfo_t held;
    greg_t error_code; /* of a held fault, as is the next */
    greg_t trap_number;
    const uint8_t *stepped; /* the instruction that single-stepping runs */
} ThreadSignals;

static inline bool is_fault(const siginfo_t *info)
{
    return SIGNAL_BIT(info->si_signo) & FAULTS && info->si_code > 0;
}

void signals_start(struct Thread *first, uint64_t mask);
void signals_inherit(struct Thread *child, const struct Thread *parent, uint64_t clone_flags);
void signals_begin_thread(struct Thread *thread);

/* Blocks all signals, unless one is held: that gives false, and has to be delivered first. */
bool signals_block(void);
void signals_unblock(struct Thread *thread);
/* Holds a fault that the processor would have raised. */
void signals_raise(struct Thread *thread, int number, int code, uint64_t address);
void signals_deliver(struct Thread *thread);

/* The system calls. */
long signals_set_action(struct Thread *thread, uint64_t number, const void *action, void *old);
long signals_set_mask(struct Thread *thread, int how, const void *mask, void *old);
long signals_set_stack(struct Thread *thread, const void *stack, void *old);
/* Sets all registers, unless it gives false: a signal has to be delivered first. */
bool signals_return(struct Thread *thread);

/* The translator's one real handler. */
void catch_signal(int number, siginfo_t *info, ucontext_t *context);
