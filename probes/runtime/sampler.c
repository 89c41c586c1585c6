/* Takes stacks in a native run that is profiled: of the blocks that heap.c follows, or by a timer
 * in each thread. The timer follows the wall clock, so that it finds a thread that waits. */
#include "probes/runtime/heap.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/usage.h"

#include <errno.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>
#include <unwind.h>

#define TICK SIGWINCH /* which is ignored by a program that one of them outlives */

enum {
    PERIOD = 500000, /* nanoseconds */
    TRIES = 64,
    SMALLEST_PAGE = 4096,
};

static Samples *samples;
static const struct link_map *own_file;
static char program[STACK_TEXT_BYTES];
static _Thread_local Usage last;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

/* Finds the place of `hash` among `count`, which are `stride` bytes apart. 0 when there is none. */
static unsigned place_of(uint64_t hash, void *table, size_t stride, unsigned count, bool *is_new)
{
    for (unsigned step = 0; step < TRIES; step++) {
        unsigned place = 1 + (hash + step) % (count - 1);
        uint64_t found = 0;
        *is_new = atomic_compare_exchange_strong(
            (_Atomic uint64_t *)((char *)table + place * stride), &found, hash | 1);
        if (*is_new || found == (hash | 1))
            return place;
    }
    return 0;
}

static uint64_t module_of(const struct link_map *file)
{
    const char *path = *file->l_name ? file->l_name : program;
    uint64_t hash = 0;
    for (const char *at = path; *at; at++)
        hash = mix(hash, (unsigned char)*at);
    bool is_new;
    unsigned place =
        place_of(hash, samples->modules, sizeof(SampledModule), STACK_MODULES, &is_new);
    if (is_new)
        memcpy(samples->modules[place].path, path, strnlen(path, STACK_TEXT_BYTES - 1));
    return place;
}

/* 0 for our own code. */
static uint64_t frame_of(char *code)
{
    struct dl_find_object found;
    if (_dl_find_object(code, &found) != 0)
        return 1;
    if (found.dlfo_link_map == own_file)
        return 0;
    uint64_t address = (uintptr_t)code - found.dlfo_link_map->l_addr;
    return module_of(found.dlfo_link_map) << STACK_MODULE_SHIFT | address;
}

static bool is_wanted(RowNumber row)
{
    size_t length = 0;
    const char *name = row == NO_ROW ? "" : runtime_row_name(row, &length);
    return !*samples->pass ||
           (strlen(samples->pass) == length && memcmp(samples->pass, name, length) == 0);
}

typedef struct {
    uint64_t frames[STACK_DEPTH];
    unsigned depth;
} Walk;

/* A stack starts at the instruction that a signal interrupted; all other addresses lie just behind
 * their calls. The hooks' own code can only be unwound at its calls, so a tick there is dropped. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    int is_interrupted;
    char *code = (char *)_Unwind_GetIPInfo(context, &is_interrupted); // NOLINT(*-no-int-to-ptr)
    uint64_t frame = code ? frame_of(code - !is_interrupted) : 0;
    if (is_interrupted)
        *walk = (Walk){0};
    if (frame)
        walk->frames[walk->depth++] = frame;
    return walk->depth == STACK_DEPTH || (is_interrupted && !frame) ? _URC_END_OF_STACK
                                                                    : _URC_NO_REASON;
}

static unsigned take_stack(RowNumber row)
{
    Walk walk = {0};
    if (is_wanted(row))
        _Unwind_Backtrace(add_frame, &walk);
    uint64_t hash = 0;
    for (unsigned i = 0; i < walk.depth; i++)
        hash = mix(hash, walk.frames[i]);
    bool is_new = false;
    unsigned place =
        hash ? place_of(hash, samples->stacks, sizeof(SampledStack), ACCOUNT_OWNERS, &is_new) : 0;
    if (is_new)
        memcpy(samples->stacks[place].frames, walk.frames, sizeof walk.frames);
    return place;
}

unsigned heap_owner(RowNumber row)
{
    reader_pause();
    unsigned owner = samples && samples->is_of_heap ? take_stack(row) : 0;
    reader_resume();
    return owner;
}

/* The idle threads of a pool wait too, but nobody waits for them. */
static void take_time(bool is_in_system_call)
{
    if (!last.wall || heap_is_paused())
        return;
    int saved = errno;
    reader_pause();
    Usage now = usage_of(RUSAGE_THREAD);
    SampledStack *stack = &samples->stacks[take_stack(runtime_working_row())];
    stack->cpu += now.cpu - last.cpu;
    stack->kernel += is_in_system_call ? now.cpu - last.cpu : 0;
    stack->faults += now.faults - last.faults;
    stack->waiting += runtime_top() || gettid() == getpid() ? usage_waiting(&last, &now) : 0;
    last = usage_of(RUSAGE_THREAD);
    reader_resume();
    errno = saved;
}

/* A tick that falls into a system call comes when that returns, right behind its instruction. The
 * kernel's own account of its time is too coarse for a pass. */
static bool is_behind_system_call(const mcontext_t *machine)
{
#ifdef __x86_64__
    static const unsigned char CALL[] = {0x0f, 0x05};
    uintptr_t place = machine->gregs[REG_RIP];
#else
    static const unsigned char CALL[] = {0x01, 0x00, 0x00, 0xd4};
    uintptr_t place = machine->pc;
#endif
    const void *before = (const void *)(place - sizeof CALL); // NOLINT(*-no-int-to-ptr)
    return place % SMALLEST_PAGE >= sizeof CALL && memcmp(before, CALL, sizeof CALL) == 0;
}

static void on_tick(int number, siginfo_t *facts, void *context)
{
    (void)number;
    (void)facts;
    take_time(is_behind_system_call(&((const ucontext_t *)context)->uc_mcontext));
}

static void start_timer(timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
        return;
    last = usage_of(RUSAGE_THREAD);
    timer_settime(*timer, 0, &(struct itimerspec){{0, PERIOD}, {0, PERIOD}}, NULL);
}

static void start_main_timer(void)
{
    timer_t timer;
    start_timer(&timer);
}

typedef struct {
    void *(*function)(void *);
    void *argument;
} Start;

static void *run_thread(void *data)
{
    Start start = *(Start *)data;
    free(data);
    timer_t timer = {0};
    start_timer(&timer);
    void *result = start.function(start.argument);
    if (last.wall)
        timer_delete(timer);
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument)
{
    Start *start = samples && !samples->is_of_heap ? malloc(sizeof *start) : NULL;
    if (!start)
        return NEXT(pthread_create)(thread, attributes, function, argument);
    *start = (Start){function, argument};
    return NEXT(pthread_create)(thread, attributes, run_thread, start);
}

/* A signal would cut these short, so each is one sample. */
#define UNBROKEN(type, name, parameters, ...)                                                      \
    EXPORTED type name parameters                                                                  \
    {                                                                                              \
        sigset_t tick;                                                                             \
        sigset_t before;                                                                           \
        sigemptyset(&tick);                                                                        \
        sigaddset(&tick, TICK);                                                                    \
        pthread_sigmask(SIG_BLOCK, &tick, &before);                                                \
        type result = NEXT(name)(__VA_ARGS__);                                                     \
        take_time(false);                                                                          \
        pthread_sigmask(SIG_SETMASK, &before, NULL);                                               \
        return result;                                                                             \
    }

UNBROKEN(unsigned, sleep, (unsigned time), time)
UNBROKEN(int, usleep, (useconds_t time), time)
UNBROKEN(int, nanosleep, (const struct timespec *time, struct timespec *left), time, left)
UNBROKEN(int, clock_nanosleep,
         (clockid_t clock, int flags, const struct timespec *time, struct timespec *left), clock,
         flags, time, left)
UNBROKEN(int, sem_timedwait, (sem_t * semaphore, const struct timespec *time), semaphore, time)
UNBROKEN(int, poll, (struct pollfd * files, nfds_t count, int time), files, count, time)
UNBROKEN(int, epoll_wait, (int file, struct epoll_event *events, int count, int time), file, events,
         count, time)
UNBROKEN(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *time),
         count, in, out, odd, time)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

/* The unwinder sets itself up at its first use, which must not happen in a signal's handler. */
__attribute__((constructor)) static void start(void)
{
    reader_pause();
    struct dl_find_object found;
    if (_dl_find_object(program, &found) == 0 && realpath("/proc/self/exe", program)) {
        own_file = found.dlfo_link_map;
        samples = runtime_map(ACCOUNT_VARIABLE, sizeof *samples);
    }
    if (samples && !samples->is_of_heap) {
        _Unwind_Backtrace(add_frame, &(Walk){0});
        struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_RESTART | SA_SIGINFO};
        sigaction(TICK, &action, NULL);
        pthread_atfork(NULL, NULL, start_main_timer);
        start_main_timer();
    }
    reader_resume();
}
