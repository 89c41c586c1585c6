/* Threads and processes begin and end with all signals blocked, since gs or the slot is not yet,
 * or no longer, their own. A Thread is never unmapped, only used again. */
#include "probes/exact/thread.h"

#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/dispatcher.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile.h"
#include "probes/exact/reserve.h"
#include "probes/exact/saved.h"

#include <asm/prctl.h>
#include <sched.h>

_Static_assert(GS(registers) == GS_REGISTERS && GS(spill) == GS_SPILL && GS(exit) == GS_EXIT &&
                   GS(registers[REG_RSP]) == GS_RSP && GS(registers[REG_RIP]) == GS_TARGET &&
                   GS(resume) == GS_RESUME && GS(own_rsp) == GS_OWN_RSP &&
                   GS(trap_flag) == GS_TRAP_FLAG && GS(self) == GS_SELF,
               "switch.h describes Thread");

Thread *threads;

Thread *thread_new(void)
{
    lock();
    Thread *thread = threads;
    while (thread && thread->is_used)
        thread = thread->next;
    if (!thread) {
        uint64_t room = (uint64_t)reserve(0, sizeof *thread + SHADOW_BYTES + _Alignof(Thread));
        thread = (Thread *)((room + _Alignof(Thread)) & -_Alignof(Thread));
        thread->self = thread;
        thread->next = threads;
        threads = thread;
    }
    thread->is_used = true;
    unlock();
    thread->trap_flag = 0;
    thread->stretch = 0;
    thread->visit.is_under_way = false;
    thread->slot_use = SLOT_OF_MAIN_THREAD;
    profile_begin_thread(thread);
    return thread;
}

void thread_begin(Thread *thread)
{
    kernel(SYS_arch_prctl, ARCH_SET_GS, thread->shadow);
    thread->slot_number = counts_take_slot(&thread->slot, thread->slot_use);
    signals_begin_thread(thread);
    dispatch(thread);
}

static void become_forked_child(Thread *thread)
{
    for (Thread *other = threads; other; other = other->next)
        other->is_used = other == thread;
    cache_forget_other_threads();
    profile_forget_parent();
    thread->is_borrowing = false;
    thread->slot_use = SLOT_OF_MAIN_THREAD;
    thread->slot_number = counts_take_slot(&thread->slot, thread->slot_use);
}

static long fork_process(Thread *thread, const uint64_t *arguments)
{
    uint64_t pauses = thread->slot.pauses;
    lock();
    long child = kernel(SYS_clone, arguments[0], 0, arguments[2], arguments[3], arguments[4]);
    if (child == 0) {
        become_forked_child(thread);
        thread->slot.pauses = pauses;
        if (arguments[1])
            thread->registers[REG_RSP] = arguments[1];
    }
    unlock();
    return child;
}

static long share_memory(Thread *parent, const uint64_t *arguments)
{
    uint64_t flags = arguments[0];
    if (!(flags & CLONE_THREAD) == !(flags & CLONE_VFORK))
        refuse("the program shares its memory with another process");
    Thread *child = thread_new();
    memcpy(child->registers, parent->registers, sizeof child->registers);
    child->registers[REG_RAX] = 0;
    if (arguments[1])
        child->registers[REG_RSP] = arguments[1];
    child->is_borrowing = flags & CLONE_VFORK;
    if (flags & CLONE_THREAD)
        child->slot_use = SLOT_OF_OTHER_THREAD;
    signals_inherit(child, parent, flags);
    long id = clone_onto(flags, child->stack + sizeof child->stack, arguments[2], arguments[3],
                         arguments[4], child);
    if (id < 0 || flags & CLONE_VFORK)
        child->is_used = false;
    return id;
}

long thread_clone(Thread *thread, const uint64_t arguments[5])
{
    if (!signals_block())
        return RESTART;
    long id =
        arguments[0] & CLONE_VM ? share_memory(thread, arguments) : fork_process(thread, arguments);
    signals_unblock(thread);
    return id;
}

static bool is_last(const Thread *thread)
{
    for (const Thread *other = threads; other; other = other->next)
        if (other != thread && other->is_used)
            return false;
    return true;
}

long thread_exit(Thread *thread, long number, long status)
{
    if (!signals_block())
        return RESTART;
    lock();
    if (!thread->is_borrowing && (number == SYS_exit_group || is_last(thread))) {
        profile_write();
        saved_write();
    }
    unlock();
    counts_give_back(thread->slot_number);
    /* From the store on, the stack may be a new thread's. A vfork child's parent does the store. */
    __asm__ volatile("movb %3, %0; syscall"
                     : "=m"(thread->is_used)
                     : "a"(number), "D"(status), "d"(thread->is_borrowing)
                     : "memory");
    __builtin_unreachable();
}
