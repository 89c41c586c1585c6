#include "scene.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

extern const char __executable_start[], etext[]; // NOLINT(bugprone-reserved-identifier)

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

static greg_t *registers_of(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

/* Each trap runs with rcx at 77, the stack pointer in rbx, its place in r8 and its sequel in r9. */
static void describe_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = registers_of(context);
    long address = (long)info->si_addr;
    printf("signal %d code %d at %+lld address %ld rcx %lld stack %+lld\n", number, info->si_code,
           registers[REG_RIP] < 4096 ? 0 : registers[REG_RIP] - registers[REG_R8],
           address < 4096 ? address : address - (long)registers[REG_R8], registers[REG_RCX],
           registers[REG_RSP] - registers[REG_RBX]);
    registers[REG_RIP] = registers[REG_R9];
    registers[REG_RSP] = registers[REG_RBX];
}

#define TRAP(code)                                                                                 \
    __asm__ volatile("mov %%rsp, %%rbx; mov $77, %%ecx; mov $8, %%eax; xor %%edx, %%edx;"          \
                     "lea 1f(%%rip), %%r8; lea 2f(%%rip), %%r9; 1:" code "; 2:" ::                 \
                         : "rax", "rbx", "rcx", "rdx", "rdi", "r8", "r9", "cc", "memory")

static void faults(void)
{
    for (const int *number = (int[]){SIGSEGV, SIGILL, SIGFPE, SIGTRAP, 0}; *number; number++)
        handle(*number, describe_trap, 0);
    for (int i = 0; i < 2; i++) {
        TRAP("mov (%%rax), %%rdx");
        TRAP("nop; jmp 3f; nop; 3: add $1, %%edx; cmp %%edx, (%%rax)");
        TRAP("call *16(%%rax)");
        TRAP("jmp *(%%rax)");
        TRAP("call *%%rax");
        TRAP("mov %%rax, %%rdi; rep stosb");
        TRAP("xor %%edi, %%edi; div %%edi");
        TRAP("ud2");
        TRAP("int3");
    }
}

static sigjmp_buf escape;

static void leave(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("signal %d, on the other stack: %d\n", info->si_signo, stack.ss_flags);
    siglongjmp(escape, number && context);
}

static volatile int is_endless = 1;

static NOINLINE int descend(int depth)
{
    return is_endless ? descend(depth + 1) * is_endless + 1 : depth;
}

static void overflow(void)
{
    static char room[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    handle(SIGSEGV, leave, SA_ONSTACK);
    for (volatile int i = 0; i < 2; i++)
        if (!sigsetjmp(escape, 1))
            descend(0);
    puts("survived");
    handle(SIGSEGV, leave, 0);
    descend(0);
}

static char *guarded;

static void open_page(int number, siginfo_t *info, void *context)
{
    printf("signal %d at %td with %lld to go\n", number, (char *)info->si_addr - guarded,
           registers_of(context)[REG_RCX] > 0 ? 1LL : 0);
    mprotect(guarded, 8192, PROT_READ | PROT_WRITE);
}

static void mend(void)
{
    guarded = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guarded + 4096, 4096, PROT_NONE);
    handle(SIGSEGV, open_page, 0);
    char *to = guarded;
    long size = 8192;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(7) : "memory");
    printf("%d %d\n", guarded[0], guarded[8191]);
}

static volatile int ticks;
static volatile int strays;

/* Overwrites vector registers, and walks the stack through the interrupted code. */
static void tick(int number, siginfo_t *info, void *context)
{
    const char *place = (const char *)registers_of(context)[REG_RIP];
    void *frames[32];
    if (place >= __executable_start && place < etext)
        strays += backtrace(frames, 32) < 5 || frames[2] != place;
    else
        strays += place > (const char *)0x60000000 && place < (const char *)0x80000000;
    __asm__ volatile("pcmpeqd %%xmm0, %%xmm0; pcmpeqd %%xmm1, %%xmm1" ::: "xmm0", "xmm1");
    ticks += number == info->si_signo;
}

static NOINLINE uint64_t stir(uint64_t value)
{
    return value * 6364136223846793005U + 1;
}

static NOINLINE uint64_t fold(uint64_t value)
{
    return value ^ stir(value) >> 29;
}

static NOINLINE uint64_t churn(void)
{
    static uint64_t (*volatile const STEPS[])(uint64_t) = {stir, fold};
    uint64_t value = 1;
    double sum = 0;
    for (int i = 0; i < 2000; i++) {
        value = STEPS[value >> 63](value) + fold(i);
        sum = sum / 2 + (double)(value & 0xff);
    }
    return value + (uint64_t)sum;
}

static void storm(void)
{
    void *frames[1];
    backtrace(frames, 1); /* loads the unwinder, which a handler cannot */
    uint64_t expected = churn();
    int wrong = 0;
    handle(SIGALRM, tick, 0);
    while (ticks < 1500) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + ticks % 50}, NULL);
        for (int seen = ticks, i = 0; seen == ticks && i < 100; i++)
            wrong += churn() != expected;
    }
    printf("%d wrong results, %d stray addresses\n", wrong, strays);
}

static int ends[2];

static void feed(int number, siginfo_t *info, void *context)
{
    if (++ticks == 3 && context)
        write(ends[1], "x", number == info->si_signo);
}

static void restart(void)
{
    char byte;
    pipe(ends);
    handle(SIGALRM, feed, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    printf("%zd\n", read(ends[0], &byte, 1));
    handle(SIGALRM, feed, 0);
    ssize_t size = read(ends[0], &byte, 1);
    printf("%zd %d\n", size, errno);
}

static void show_mask(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("signal %d code %d mask %lx before %lx\n", number, info->si_code, mask.__val[0],
           ((ucontext_t *)context)->uc_sigmask.__val[0]);
}

static void masks(void)
{
    sigset_t set;
    handle(SIGUSR1, show_mask, SA_RESETHAND);
    handle(SIGSEGV, show_mask, SA_NODEFER);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGSEGV);
    sigprocmask(SIG_SETMASK, &set, NULL);
    raise(SIGUSR1);
    raise(SIGSEGV);
    sigdelset(&set, SIGUSR1);
    sigaddset(&set, SIGHUP);
    printf("suspended: %d\n", sigsuspend(&set));
    sigemptyset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    raise(SIGUSR1);
}

static void say_goodbye(void *text)
{
    puts(text);
}

static void *run_until_cancelled(void *barrier)
{
    pthread_cleanup_push(say_goodbye, "cleaned up");
    pthread_barrier_wait(barrier);
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread, concurrency-*)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    while (is_endless)
        churn();
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel(void)
{
    pthread_barrier_t barrier;
    pthread_t thread;
    void *result;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, run_until_cancelled, &barrier);
    pthread_barrier_wait(&barrier);
    spin(1000000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
}

int main(int argc, char **argv)
{
    return argc < 2 ? 1
                    : play(argv, (Scene[]){SCENE(faults),
                                           SCENE(overflow),
                                           SCENE(mend),
                                           SCENE(storm),
                                           SCENE(restart),
                                           SCENE(masks),
                                           SCENE(cancel),
                                           {0}});
}
