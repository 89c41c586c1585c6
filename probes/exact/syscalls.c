#include "probes/exact/syscalls.h"

#include "probes/exact/counts.h"
#include "probes/exact/exec.h"
#include "probes/exact/kernel.h"
#include "probes/exact/mappings.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/saved.h"
#include "probes/exact/visits.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/prctl.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/shm.h>

enum {
    SYSCALL_BYTES = 2,
    X32_CALLS = 0x40000000,
    ENABLE_SHADOW_STACK = 0x5001,
    MAP_SHADOW_STACK = 453,
    QUERY_PERSONALITY = -1,
};

/* Why the call cannot be made faithfully, or NULL. */
static const char *objection(long number, const uint64_t *arguments)
{
    int first = (int)arguments[0];
    switch (number) {
    case SYS_arch_prctl:
        return first == ARCH_SET_GS || first == ARCH_GET_GS ? "the program uses the gs register"
               : first == ENABLE_SHADOW_STACK ? "the program uses a hardware shadow stack"
               : first == ARCH_SET_CPUID      ? "the program traps cpuid"
                                              : NULL;
    case MAP_SHADOW_STACK:
        return "the program uses a hardware shadow stack";
    case SYS_prctl:
        if (first != PR_SET_SECCOMP && first != PR_SET_SYSCALL_USER_DISPATCH)
            return NULL;
        /* fall through */
    case SYS_seccomp:
        return "the program filters its system calls";
    case SYS_ptrace:
    case SYS_process_vm_writev:
        return "the program acts as a debugger";
    case SYS_shmat:
        return arguments[2] & (SHM_EXEC | SHM_REMAP) ? "the program has code in System V memory"
                                                     : NULL;
    case SYS_personality:
        return first != QUERY_PERSONALITY && first & READ_IMPLIES_EXEC
                   ? "the program makes all of its data executable"
                   : NULL;
    default:
        return number > 0 && number & X32_CALLS ? "the program makes x32 system calls" : NULL;
    }
}

static bool changes_memory(long number, const uint64_t *arguments, long *result)
{
    const long *values = (const long *)arguments;
    if (number != SYS_mmap && number != SYS_munmap && number != SYS_mprotect &&
        number != SYS_pkey_mprotect && number != SYS_mremap && number != SYS_madvise &&
        number != SYS_brk)
        return false;
    lock();
    if (number == SYS_mmap)
        *result = mappings_map(values[0], values[1], values[2], values[3], values[4], values[5]);
    else if (number == SYS_munmap)
        *result = mappings_unmap(values[0], values[1]);
    else if (number == SYS_mremap)
        *result = mappings_remap(values[0], values[1], values[2], values[3], values[4]);
    else if (number == SYS_madvise)
        *result = mappings_advise(values[0], values[1], values[2]);
    else if (number == SYS_brk)
        *result = mappings_move_break(values[0]);
    else
        *result = mappings_protect(number, values[0], values[1], values[2], values[3]);
    if (number == SYS_mremap || values[2] & PROT_EXEC)
        saved_follow_regions();
    unlock();
    return true;
}

/* A call that follows the path in argument `at`, which starts from the folder in the one before. */
static long follow_path(long number, uint64_t *arguments, int at, bool follows, bool writes)
{
    char path[PATH_MAX];
    long folder = at ? (long)arguments[0] : AT_FDCWD;
    if (careful_copy_text(path, (const char *)arguments[at], sizeof path)) {
        if (follows && exec_means_program(folder, path))
            arguments[at] = (uint64_t)program_path;
        if (writes && ends_with(path, "/mem") && memcmp(path, "/proc/", 6) == 0)
            refuse("the program writes to its memory through /proc");
    }
    return interruptible_call(number, arguments);
}

static long open_path(long number, uint64_t *arguments, int at, uint64_t flags)
{
    return follow_path(number, arguments, at, !(flags & O_NOFOLLOW), flags & O_ACCMODE);
}

static long read_path_link(long folder, const char *link, char *buffer, int size)
{
    char path[PATH_MAX];
    if (size <= 0 || !careful_copy_text(path, link, sizeof path) ||
        !exec_means_program(folder, path))
        return kernel(SYS_readlinkat, folder, link, buffer, size);
    long length = (long)strlen(program_path) < size ? (long)strlen(program_path) : size;
    return careful_copy(buffer, program_path, length) ? length : -EFAULT;
}

/* A handler that ends such a wait starts from the wait's mask. */
static long wait_with_mask(Thread *thread, long number, const uint64_t *arguments, uint64_t mask)
{
    long result = interruptible_call(number, arguments);
    ThreadSignals *signals = &thread->signals;
    if (result == -EINTR && thread->trap_flag && mask &&
        (number != SYS_pselect6 || careful_copy(&mask, (const void *)mask, sizeof mask)))
        signals->was_waiting =
            mask && careful_copy(&signals->waiting_mask, (const void *)mask, sizeof mask);
    return result;
}

static long answer_runtime(Thread *thread, const uint64_t *arguments)
{
    if (arguments[0] == ASK_NAME_PASS)
        profile_name_pass(thread, (const char *)arguments[1], arguments[2]);
    if (arguments[0] == ASK_CATCH_UP)
        profile_note_pauses(thread);
    if (arguments[0] == ASK_WATCH)
        visits_watch(arguments[1], arguments[2], arguments[3]);
    if (arguments[0] == ASK_SAMPLES)
        visits_want_samples(arguments[3]);
    if (arguments[0] == ASK_DISOWN) {
        lock();
        regions_disown(arguments[1], arguments[1] + arguments[2]);
        saved_follow_regions();
        unlock();
    }
    return is_profiling ? TRANSLATOR_PROFILES : TRANSLATOR_COUNTS;
}

static long make(Thread *thread, long number, uint64_t *arguments)
{
    void *const *pointers = (void *const *)arguments;
    long result;
    if (changes_memory(number, arguments, &result))
        return result;
    switch (number) {
    case SYS_rt_sigaction:
        return signals_set_action(thread, (uint32_t)arguments[0], pointers[1], pointers[2]);
    case SYS_rt_sigprocmask:
        return signals_set_mask(thread, (int)arguments[0], pointers[1], pointers[2]);
    case SYS_sigaltstack:
        return signals_set_stack(thread, pointers[0], pointers[1]);
    case SYS_rt_sigreturn:
        return signals_return(thread) ? (long)thread->registers[REG_RAX] : RESTART;
    case SYS_rt_sigsuspend:
        return wait_with_mask(thread, number, arguments, arguments[0]);
    case SYS_ppoll:
        return wait_with_mask(thread, number, arguments, arguments[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return wait_with_mask(thread, number, arguments, arguments[4]);
    case SYS_pselect6:
        return wait_with_mask(thread, number, arguments, arguments[5]);

    case SYS_clone:
        return thread_clone(thread, arguments);
    case SYS_fork:
        return thread_clone(thread, (uint64_t[5]){SIGCHLD});
    case SYS_vfork:
        return thread_clone(thread, (uint64_t[5]){CLONE_VM | CLONE_VFORK | SIGCHLD});
    case SYS_exit:
    case SYS_exit_group:
        return thread_exit(thread, number, (long)arguments[0]);
    case SYS_execve:
        return exec_replace(thread, AT_FDCWD, pointers[0], pointers[1], pointers[2]);
    case SYS_execveat:
        return exec_replace(thread, (int)arguments[0], pointers[1], pointers[2], pointers[3]);
    /* The C library does without these, as on an older kernel. */
    case SYS_clone3:
    case SYS_rseq:
    case SYS_openat2:
        return -ENOSYS;

    case SYS_open:
        return open_path(number, arguments, 0, arguments[1]);
    case SYS_openat:
        return open_path(number, arguments, 1, arguments[2]);
    case SYS_stat:
        return follow_path(number, arguments, 0, true, false);
    case SYS_newfstatat:
        return follow_path(number, arguments, 1, !(arguments[3] & AT_SYMLINK_NOFOLLOW), false);
    case SYS_statx:
        return follow_path(number, arguments, 1, !(arguments[2] & AT_SYMLINK_NOFOLLOW), false);
    case SYS_readlink:
        return read_path_link(AT_FDCWD, pointers[0], pointers[1], (int)arguments[2]);
    case SYS_readlinkat:
        return read_path_link((int)arguments[0], pointers[1], pointers[2], (int)arguments[3]);

    case TRANSLATOR_CALL:
        return answer_runtime(thread, arguments);
    default:
        return interruptible_call(number, arguments);
    }
}

void syscalls_make(Thread *thread)
{
    uint64_t *registers = thread->registers;
    long number = (int)registers[REG_RAX];
    uint64_t arguments[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                            registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    if (number == TRANSLATOR_CALL && arguments[0] == ASK_END_VISIT) {
        visits_end(thread);
        return;
    }
    const char *cause = objection(number, arguments);
    if (cause)
        refuse(cause);
    uint64_t next = registers[REG_RIP];
    registers[REG_RCX] = next;
    registers[REG_R11] = registers[REG_EFL];
    long result = make(thread, number, arguments);
    if (counts->is_refused)
        refuse("another of its processes was refused");
    /* A restored rax may be any number. */
    if (result != RESTART || (number == SYS_rt_sigreturn && registers[REG_RIP] != next)) {
        registers[REG_RAX] = result;
        return;
    }
    registers[REG_RIP] -= SYSCALL_BYTES;
    thread->slot.cells[0]--;
}
