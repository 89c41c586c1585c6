/* The translator's signal handler. It takes no lock, and never runs the program's code.
 *
 * A fault in the cache is undone back to the start of its instruction. After any other signal the
 * thread single-steps to the start of a block, or goes on to the dispatcher if it was outside. */
#include "probes/exact/addresses.h"
#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/thread.h"
#include "probes/exact/translator.h"

#define PUSHF 0x9c

static const int CONTEXT_INDEX[] = {
    [RCX] = REG_RCX, [RBP] = REG_RBP, [RSI] = REG_RSI, [RDI] = REG_RDI};

static bool is_between(uint64_t place, const void *first, const void *end)
{
    return place >= (uint64_t)first && place < (uint64_t)end;
}

static void leave_at(Thread *thread, greg_t *registers, uint64_t address)
{
    thread->registers[REG_RIP] = address;
    thread->exit = LEFT_FOR_SIGNAL;
    registers[REG_RIP] = (greg_t)leave_cache;
    registers[REG_EFL] &= ~TRAP_FLAG;
}

static void step(Thread *thread, greg_t *registers)
{
    uint64_t place = registers[REG_RIP];
    const Block *block = cache_block_at(place);
    bool is_inside = place == 0 || (place >= CACHE_START && place < CACHE_END) ||
                     is_between(place, enter_cache, leave_cache);
    thread->signals.stepped = block ? (const uint8_t *)place : NULL;
    if (block && place == block_body(block))
        leave_at(thread, registers, block->address);
    else if (is_inside)
        registers[REG_EFL] |= TRAP_FLAG;
    else
        registers[REG_EFL] &= ~TRAP_FLAG;
}

static void finish_step(Thread *thread, greg_t *registers)
{
    if (!thread->trap_flag)
        refuse("the program single-steps itself");
    if (thread->signals.stepped && *thread->signals.stepped == PUSHF)
        ((uint8_t *)registers[REG_RSP])[1] &= ~(TRAP_FLAG >> 8);
    step(thread, registers);
}

static void hold(Thread *thread, const siginfo_t *info, ucontext_t *context)
{
    thread->signals.held = *info;
    thread->signals.error_code = context->uc_mcontext.gregs[REG_ERR];
    thread->signals.trap_number = context->uc_mcontext.gregs[REG_TRAPNO];
    thread->trap_flag = TRAP_FLAG;
    context->uc_sigmask.__val[0] = ~FAULTS;
}

static void undo_fault(Thread *thread, const Block *block, siginfo_t *info, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    Undo undo = translator_undo(block, registers[REG_RIP]);
    if (!undo.address)
        refuse("the program returned with a stack pointer that is not valid");
    if (undo.spilled != NO_REGISTER)
        registers[CONTEXT_INDEX[undo.spilled]] = (greg_t)thread->spill;
    registers[REG_RSP] += undo.stack_excess;
    thread->slot.cells[0] -= undo.count_excess;
    if (undo.is_repeating)
        thread->slot.cells[0] += thread->registers[REG_RIP] - registers[REG_RCX];
    if (info->si_signo == SIGILL || info->si_signo == SIGFPE)
        info->si_addr = (void *)undo.address;
    leave_at(thread, registers, undo.address);
    /* If another signal came first, the instruction faults again after that one's handler. */
    if (!thread->trap_flag)
        hold(thread, info, context);
}

static void catch_fault(Thread *thread, siginfo_t *info, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    const Block *block = cache_block_at(registers[REG_RIP]);
    if (block) {
        undo_fault(thread, block, info, context);
    } else if (registers[REG_RIP] == 0) {
        /* A return found no landing in the shadow stack, as on a new stack or after a flush. */
        thread_set_landing(thread, registers[REG_RSP], (uint64_t)missed_return);
        registers[REG_RIP] = (greg_t)missed_return;
    } else if (registers[REG_RIP] == (greg_t)careful_move) {
        registers[REG_RIP] = (greg_t)careful_failure;
    } else {
        refuse("the translator could not read or write the program's memory");
    }
}

void catch_signal(int number, siginfo_t *info, ucontext_t *context)
{
    __builtin_ia32_writeeflags_u64(0); /* the kernel leaves the alignment check as it was */
    Thread *thread = this_thread();
    greg_t *registers = context->uc_mcontext.gregs;
    if (number == SIGTRAP && info->si_code == TRAP_TRACE) {
        finish_step(thread, registers);
    } else if (is_fault(info)) {
        catch_fault(thread, info, context);
    } else if (thread->trap_flag) {
        thread->signals.postponed |= SIGNAL_BIT(number);
    } else {
        hold(thread, info, context);
        /* The kernel also comes back to the instruction itself, to start a call again. */
        if (is_between(registers[REG_RIP], interruptible_check, interruptible_syscall + 1))
            registers[REG_RIP] = (greg_t)interruptible_restart;
        step(thread, registers);
    }
}
