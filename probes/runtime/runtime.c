/* Runs inside the compiler. At each pass boundary it charges what the thread spent since the last
 * one to the innermost open pass, so a pass's figure never holds a nested pass. */
#include "probes/runtime/runtime.h"

#include "probes/runtime/course.h"
#include "probes/runtime/own_code.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/state.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NESTING_TRIES = 64,
    SPARE_NESTING = 0, /* takes what finds no place, and is never read */
};

static const char *events;
static RowNumber starting_row; /* the pass that ran when this program was started */
static pthread_key_t thread_exit_key;

static void forget_parent(void)
{
    thread.process = 0;
    thread.inherited = thread.depth;
}

static void end_thread(void *stack)
{
    runtime_finish();
    reader_pause();
    reader_close();
    munmap(stack, sizeof(Stack));
    thread.stack = NULL;
    thread.depth = thread.inherited = 0;
    reader_resume();
}

bool runtime_start(void)
{
    reader_pause();
    if (!tally && (events = getenv(EVENTS_VARIABLE)) &&
        (tally = runtime_map(TALLY_VARIABLE, sizeof(Tally)))) {
        starting_row = tally->running_row;
        pthread_atfork(NULL, NULL, forget_parent);
        pthread_key_create(&thread_exit_key, end_thread);
    }
    reader_resume();
    return tally;
}

bool runtime_enter(void)
{
    if (!tally || thread.is_inside)
        return false;
    thread.is_inside = true;
    reader_pause();
    thread.saved_errno = errno;
    return true;
}

void runtime_leave(void)
{
    errno = thread.saved_errno;
    reader_resume();
    thread.is_inside = false;
}

static uint16_t find_nesting(RowNumber parent, RowNumber row)
{
    uint32_t rows = (uint32_t)parent << 16 | row;
    uint16_t index = rows * GOLDEN_RATIO >> 48;
    for (unsigned step = 0; step < NESTING_TRIES; step++, index++) {
        _Atomic uint32_t *place = &tally->nestings[index].rows;
        uint32_t found = atomic_load_explicit(place, memory_order_relaxed);
        if (index != SPARE_NESTING &&
            ((!found && atomic_compare_exchange_strong(place, &found, rows)) || found == rows))
            return index;
    }
    return SPARE_NESTING;
}

/* As the compiler does between two boundaries. */
static void leave_and_enter(void)
{
    runtime_leave();
    runtime_enter();
}

void runtime_settle(bool charges)
{
    if (!thread.process) {
        thread.process = getpid();
        thread.is_main = gettid() == thread.process;
        thread.event_count = reader_open(events);
        reader_calibrate(leave_and_enter);
    }
    if (thread.event_count == 0)
        return;
    uint64_t now[TALLY_EVENTS] = {0};
    if (thread.event_count < 0 || !reader_read(now)) {
        runtime_fail(TALLY_UNREADABLE);
        return;
    }
    RowNumber row = running_row();
    if (row != NO_ROW && charges) {
        for (int i = 0; i < thread.event_count; i++)
            tally->rows[row - 1].counts[i] += now[i] - thread.last[i];
        if (!thread.is_main)
            tally->on_other_threads += now[0] - thread.last[0];
    }
    memcpy(thread.last, now, sizeof now);
    reader_charge_rest(row, now[0]);
}

/* True if the counter sees to it that the pass is charged, however the thread ends. */
static bool announce_running_pass(void)
{
    RowNumber row = running_row();
    size_t length = 0;
    const char *name = row != NO_ROW ? runtime_row_name(row, &length) : NULL;
    reader_name_pass(name, length);
    atomic_store_explicit(&tally->running_row, name ? row : starting_row, memory_order_relaxed);
    return reader_charge_rest(row, thread.last[0]);
}

void runtime_doubt(RowNumber row)
{
    if (row != NO_ROW)
        tally->rows[row - 1].unseen_ends++;
}

void runtime_expect_end(OpenPass *pass)
{
    if (!pass->is_end_expected)
        runtime_doubt(pass->row);
    pass->is_end_expected = pass->row != NO_ROW;
}

static bool has_room(void)
{
    if (!thread.stack) {
        Stack *stack = mmap(NULL, sizeof *stack, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (stack == MAP_FAILED)
            return false;
        pthread_setspecific(thread_exit_key, thread.stack = stack);
    }
    return thread.depth < TALLY_DEPTH;
}

OpenPass *runtime_open(RowNumber row, Ending ending)
{
    if (!has_room()) {
        runtime_fail(TALLY_TOO_DEEP);
        return NULL;
    }
    runtime_settle(true);
    OpenPass *pass = &thread.stack->passes[thread.depth];
    /* A pass that recurs stays where it was first called. */
    RowNumber parent = running_row() != NO_ROW ? running_row() : starting_row;
    bool is_nested = thread.stack->times_open[row]++ == 0 && row != NO_ROW;
    uint16_t nesting = is_nested ? find_nesting(parent, row) : SPARE_NESTING;
    *pass = (OpenPass){.started = thread.last[0], .ending = ending, .row = row, .nesting = nesting};
    thread.depth++;
    course_begin(row, thread.depth);
    if (!announce_running_pass())
        runtime_expect_end(pass);
    /* Reporting a failure may well import a module or collect garbage. */
    if (thread.has_broken_off && row != NO_ROW &&
        tally->names[tally->rows[row - 1].name_offset] != '(') {
        tally->broken_row = NO_ROW;
        thread.has_broken_off = false;
    }
    return pass;
}

/* For the passes from `depth` inwards. */
static void note_ends(unsigned depth)
{
    for (unsigned i = depth > thread.inherited ? depth : thread.inherited; i < thread.depth; i++) {
        OpenPass *pass = &thread.stack->passes[i];
        tally->nestings[pass->nesting].spent += thread.last[0] - pass->started;
        pass->started = thread.last[0];
        if (pass->is_end_expected)
            tally->rows[pass->row - 1].unseen_ends--;
        pass->is_end_expected = false;
    }
}

void runtime_close(const OpenPass *pass)
{
    runtime_settle(true);
    unsigned depth = pass - thread.stack->passes;
    course_end(depth);
    note_ends(depth);
    while (thread.depth > depth)
        thread.stack->times_open[thread.stack->passes[--thread.depth].row]--;
    if (thread.inherited > thread.depth)
        thread.inherited = thread.depth;
    announce_running_pass();
}

void runtime_close_late(const OpenPass *pass)
{
    uint64_t started = pass->started;
    runtime_close(pass);
    tally->rows[pass->row - 1].unsure += thread.last[0] - started;
}

void runtime_break_off(const OpenPass *pass)
{
    if (!thread.has_broken_off)
        tally->broken_row = thread.stack->passes[thread.depth - 1].row;
    thread.has_broken_off = true;
    runtime_close(pass);
}

__attribute__((constructor)) static void start(void)
{
    runtime_start();
}

__attribute__((weak)) void runtime_drop_abandoned(const void *stack)
{
    (void)stack;
}

/* The passes stay open, so that a failure is laid to the innermost. */
void runtime_finish(void)
{
    if (thread.depth == thread.inherited || !runtime_enter())
        return;
    if (thread.process == getpid()) { /* or it is a child of vfork(), with its parent's passes */
        runtime_drop_abandoned(__builtin_frame_address(0));
        for (const OpenPass *pass = runtime_top(); pass; pass = runtime_below(pass))
            if (pass->ending == ENDS_AT_STOP) /* its stack cannot be checked */
                runtime_doubt(pass->row);
        runtime_settle(true);
        course_end(0);
        note_ends(0);
        reader_charge_rest(NO_ROW, 0);
    }
    runtime_leave();
}

EXPORTED void passwatch_runtime_begin(const char *name, size_t length)
{
    if (!runtime_enter())
        return;
    runtime_open(runtime_row(name, length), ENDS_AT_PROBE);
    runtime_leave();
}

EXPORTED void passwatch_runtime_end(void)
{
    const OpenPass *pass = runtime_top();
    if (!pass || pass->ending != ENDS_AT_PROBE || !runtime_enter())
        return;
    runtime_close(pass);
    runtime_leave();
}
