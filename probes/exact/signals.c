/* The program's view of signals: its actions, masks, alternate stacks and frames. */
#include "probes/exact/signals.h"

#include "probes/exact/counts.h"
#include "probes/exact/kernel.h"
#include "probes/exact/thread.h"

#include <sched.h>

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define DEFAULT ((uint64_t)SIG_DFL)
#define IGNORE ((uint64_t)SIG_IGN)

enum {
    HAS_RESTORER = 0x04000000,
    RED_ZONE = 128,
    SMALLEST_STACK = 2048,
    DIRECTION_FLAG = 0x400,
    RESTORED_FLAGS = 0xcd5,
    USER_SEGMENTS = 0x33,
};

/* As the kernel lays it out. */
typedef struct {
    uint64_t restorer;
    uint64_t flags;
    uint64_t link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
    siginfo_t info;
} Frame;

static long install(int number, Action wanted)
{
    if (wanted.handler > IGNORE || SIGNAL_BIT(number) & ALWAYS_CAUGHT)
        wanted = (Action){(uint64_t)catch_signal,
                          SA_SIGINFO | SA_ONSTACK | HAS_RESTORER |
                              (wanted.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)),
                          (uint64_t)return_from_signal, ~0UL};
    return kernel(SYS_rt_sigaction, number, &wanted, NULL, sizeof wanted.mask);
}

void signals_start(Thread *first, uint64_t mask)
{
    static Action actions[SIGNALS + 1];
    for (int number = 1; number <= SIGNALS; number++) {
        kernel(SYS_rt_sigaction, number, NULL, &actions[number], sizeof mask);
        if (SIGNAL_BIT(number) & ALWAYS_CAUGHT)
            install(number, actions[number]);
    }
    first->signals.actions = actions;
    first->signals.mask = mask;
}

void signals_inherit(Thread *child, const Thread *parent, uint64_t clone_flags)
{
    ThreadSignals *signals = &child->signals;
    *signals = (ThreadSignals){.actions = parent->signals.actions, .mask = parent->signals.mask};
    if (!(clone_flags & CLONE_SIGHAND))
        signals->actions =
            memcpy(signals->own_actions, signals->actions, sizeof signals->own_actions);
    if (clone_flags & CLONE_VFORK)
        signals->alternate_stack = parent->signals.alternate_stack;
}

void signals_begin_thread(Thread *thread)
{
    kernel(SYS_sigaltstack,
           &((stack_t){.ss_sp = thread->signal_stack, .ss_size = sizeof thread->signal_stack}));
    signals_unblock(thread);
}

/* Masks */

static void send_to_self(int number)
{
    kernel(SYS_tgkill, kernel(SYS_getpid), kernel(SYS_gettid), number);
}

static bool set_real_mask(uint64_t mask)
{
    uint64_t arguments[6] = {SIG_SETMASK, (uint64_t)&mask, 0, sizeof mask};
    return interruptible_call(SYS_rt_sigprocmask, arguments) != RESTART;
}

static bool set_mask(Thread *thread, uint64_t mask)
{
    if (!set_real_mask(mask & ~ALWAYS_CAUGHT))
        return false;
    thread->signals.mask = mask & ~UNBLOCKABLE;
    uint64_t due = atomic_fetch_and(&thread->signals.postponed, mask) & ~mask;
    for (; due; due &= due - 1)
        send_to_self(__builtin_ctzl(due) + 1);
    return true;
}

bool signals_block(void)
{
    return set_real_mask(~0UL);
}

void signals_unblock(Thread *thread)
{
    set_mask(thread, thread->signals.mask);
}

long signals_set_mask(Thread *thread, int how, const void *mask, void *old)
{
    uint64_t before = thread->signals.mask;
    uint64_t given;
    if (mask) {
        if (!careful_copy(&given, mask, sizeof given))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        if (!set_mask(thread, how == SIG_BLOCK     ? before | given
                              : how == SIG_UNBLOCK ? before & ~given
                                                   : given))
            return RESTART;
    }
    return !old || careful_copy(old, &before, sizeof before) ? 0 : -EFAULT;
}

/* Actions */

long signals_set_action(Thread *thread, uint64_t number, const void *action, void *old)
{
    Action wanted;
    if (action && !careful_copy(&wanted, action, sizeof wanted))
        return -EFAULT;
    if (number < 1 || number > SIGNALS)
        return -EINVAL;
    lock();
    Action before = thread->signals.actions[number];
    long result = action ? install((int)number, wanted) : 0;
    if (action && result == 0) {
        wanted.mask &= ~UNBLOCKABLE;
        thread->signals.actions[number] = wanted;
    }
    unlock();
    return result || !old || careful_copy(old, &before, sizeof before) ? result : -EFAULT;
}

/* Alternate stacks */

static bool is_on_alternate_stack(const Thread *thread)
{
    const stack_t *stack = &thread->signals.alternate_stack;
    return thread->registers[REG_RSP] - 1 - (uint64_t)stack->ss_sp < stack->ss_size;
}

static stack_t describe_stack(const Thread *thread)
{
    stack_t stack = thread->signals.alternate_stack;
    stack.ss_flags = !stack.ss_size ? SS_DISABLE : is_on_alternate_stack(thread) ? SS_ONSTACK : 0;
    return stack;
}

long signals_set_stack(Thread *thread, const void *stack, void *old)
{
    stack_t before = describe_stack(thread);
    stack_t given;
    if (stack) {
        if (!careful_copy(&given, stack, sizeof given))
            return -EFAULT;
        if (is_on_alternate_stack(thread))
            return -EPERM;
        if (given.ss_flags & ~(SS_DISABLE | SS_ONSTACK))
            refuse("the program asks for an alternate stack that disarms itself");
        if (given.ss_flags != SS_DISABLE && given.ss_size < SMALLEST_STACK)
            return -ENOMEM;
        thread->signals.alternate_stack = given.ss_flags == SS_DISABLE ? (stack_t){0} : given;
    }
    return !old || careful_copy(old, &before, sizeof before) ? 0 : -EFAULT;
}

/* Delivery */

static _Noreturn void die_of(int number)
{
    kernel(SYS_rt_sigaction, number, &(Action){.handler = DEFAULT}, NULL, sizeof(uint64_t));
    kernel(SYS_rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){SIGNAL_BIT(number)}, NULL,
           sizeof(uint64_t));
    send_to_self(number);
    refuse("the program outlived a fatal signal");
}

void signals_raise(Thread *thread, int number, int code, uint64_t address)
{
    /* If another signal came first, a fault comes again after that one's handler. */
    if (!set_real_mask(~FAULTS)) {
        thread->registers[REG_RIP] -= number == SIGTRAP;
        thread->slot.cells[0] -= number == SIGTRAP;
        return;
    }
    thread->signals.held = (siginfo_t){.si_signo = number, .si_code = code};
    thread->signals.held.si_addr = (void *)address;
    thread->trap_flag = TRAP_FLAG;
}

static bool push_frame(Thread *thread, const Action *action)
{
    const ThreadSignals *signals = &thread->signals;
    uint64_t *registers = thread->registers;
    stack_t stack = describe_stack(thread);
    uint64_t top = action->flags & SA_ONSTACK && stack.ss_flags == 0
                       ? (uint64_t)stack.ss_sp + stack.ss_size
                       : registers[REG_RSP] - RED_ZONE;
    Vectors *vectors_place = (Vectors *)((top - sizeof(Vectors)) & -_Alignof(Vectors));
    Frame *place = (Frame *)((((uint64_t)vectors_place - sizeof(Frame)) & -16UL) - 8);

    Frame frame = {.restorer = action->restorer,
                   .stack = stack,
                   .machine.fpregs = (fpregset_t)vectors_place,
                   .mask = signals->mask,
                   .info = signals->held};
    memcpy(frame.machine.gregs, registers, sizeof thread->registers);
    frame.machine.gregs[REG_CSGSFS] = USER_SEGMENTS;
    frame.machine.gregs[REG_ERR] = signals->error_code;
    frame.machine.gregs[REG_TRAPNO] = signals->trap_number;
    frame.machine.gregs[REG_CR2] = is_fault(&frame.info) ? (greg_t)frame.info.si_addr : 0;
    Vectors vectors = {0};
    vectors_save(&vectors);
    if (!careful_copy(vectors_place, &vectors, sizeof vectors) ||
        !careful_copy(place, &frame, sizeof frame))
        return false;

    vectors_reset();
    thread_set_landing(thread, (uint64_t)place, (uint64_t)missed_return);
    registers[REG_RIP] = action->handler;
    registers[REG_RSP] = (uint64_t)place;
    registers[REG_RDI] = frame.info.si_signo;
    registers[REG_RSI] = (uint64_t)&place->info;
    registers[REG_RDX] = (uint64_t)&place->flags;
    registers[REG_RAX] = 0;
    registers[REG_EFL] &= ~DIRECTION_FLAG;
    return true;
}

void signals_deliver(Thread *thread)
{
    ThreadSignals *signals = &thread->signals;
    int number = signals->held.si_signo;
    uint64_t bit = SIGNAL_BIT(number);
    uint64_t blocked = signals->was_waiting ? signals->waiting_mask : signals->mask;
    signals->was_waiting = false;
    lock();
    Action action = signals->actions[number];
    bool is_handled = action.handler > IGNORE && !(blocked & bit);
    if (is_handled && action.flags & SA_RESETHAND) {
        signals->actions[number].handler = DEFAULT;
        install(number, signals->actions[number]);
    }
    unlock();

    if (is_handled) {
        if (!push_frame(thread, &action))
            die_of(SIGSEGV);
        signals->mask = blocked | action.mask | (action.flags & SA_NODEFER ? 0 : bit);
    } else if (is_fault(&signals->held) ||
               (action.handler == DEFAULT && bit & ALWAYS_CAUGHT & ~blocked)) {
        die_of(number);
    } else if (action.handler != IGNORE) {
        signals->postponed |= bit;
    }
    thread->trap_flag = 0;
    signals_unblock(thread);
}

bool signals_return(Thread *thread)
{
    Frame frame;
    Vectors vectors;
    if (!careful_copy(&frame, (const char *)thread->registers[REG_RSP] - 8,
                      offsetof(Frame, info)) ||
        !careful_copy(&vectors, frame.machine.fpregs, sizeof vectors))
        die_of(SIGSEGV);
    if (!set_mask(thread, frame.mask))
        return false;
    uint64_t flags = thread->registers[REG_EFL];
    if (frame.machine.gregs[REG_EFL] & TRAP_FLAG)
        refuse("the program single-steps itself");
    memcpy(thread->registers, frame.machine.gregs, sizeof thread->registers);
    thread->registers[REG_EFL] =
        (flags & ~RESTORED_FLAGS) | (thread->registers[REG_EFL] & RESTORED_FLAGS);
    vectors_restore(&vectors);
    return true;
}
