/* Opens and closes passes as hooked functions are called, return and throw. */
#include "probes/hooks/inside/inside.h"
#include "probes/runtime/reader.h"

#include <unwind.h>

/* Two addresses this close are on the same stack. */
#define SAME_STACK (16 << 10)

/* By stub. A stub keeps its address for good, so it serves any thread and any stack. */
const char *_Atomic hook_return_addresses[STUBS];
static _Atomic RowNumber last_rows[STUBS];

/* -1 when all are taken. */
static int stub_of(const char *return_address)
{
    unsigned first = (uintptr_t)return_address * GOLDEN_RATIO >> 32;
    for (unsigned step = 0; step < STUBS; step++) {
        int stub = (int)((first + step) % STUBS);
        const char *found = hook_return_addresses[stub];
        if ((!found && atomic_compare_exchange_strong(&hook_return_addresses[stub], &found,
                                                      return_address)) ||
            found == return_address)
            return stub;
    }
    runtime_fail(TALLY_TOO_MANY_CALLERS);
    return -1;
}

static bool is_call(const OpenPass *pass)
{
    return pass->ending == ENDS_AT_RETURN || pass->ending == ENDS_AT_STOP;
}

const OpenPass *hook_call_of(const OpenPass *pass)
{
    while (pass && (pass->ending == ENDS_WITH_CALLER || pass->ending == ENDS_WITH_STRETCH))
        pass = runtime_below(pass);
    return pass && is_call(pass) ? pass : NULL;
}

/* `stack` is where the return address of the hook at work lies, or NULL. */
static bool is_on_stack(const OpenPass *call, const void *stack)
{
    return (!RETURN_ADDRESS_STAYS && call->stack != stack) ||
           *(const void *const *)call->stack == call->return_address;
}

/* Not every jump tells us. A call is over once the stack has shrunk past it or was reused. */
void runtime_drop_abandoned(const void *stack)
{
    for (const OpenPass *call;
         (call = hook_call_of(runtime_top())) && call->ending == ENDS_AT_RETURN;) {
        bool is_past = call->stack < stack && (char *)stack - (char *)call->stack < SAME_STACK;
        if (!is_past && is_on_stack(call, stack))
            return;
        runtime_doubt(call->row);
        runtime_break_off(call);
    }
}

/* Such a pass ends when the function that started it, or one further out, comes to a boundary. */
static bool is_over(const OpenPass *pass, const void *stack)
{
    return pass && pass->ending == ENDS_AT_UNTIL && pass->stack <= stack;
}

static OpenPass *open_at(const Hook *hook, RowNumber row, Ending ending, const void *stack)
{
    OpenPass *pass = runtime_open(row, ending);
    if (pass) {
        pass->origin = hook;
        pass->stack = stack;
    }
    return pass;
}

bool hook_reach(const Hook *hook, void *const *arguments, const void *stack)
{
    Site *site = hook->site;
    if (!site->was_reached)
        site->was_reached = true;
    runtime_drop_abandoned(stack);
    if (site->kind == SITE_LOADER)
        hook_new_files();
    while ((site->kind == SITE_FROM || site->kind == SITE_UNTIL) && is_over(runtime_top(), stack)) {
        if (site->kind == SITE_FROM) /* so its `until` was passed unseen, as when that is inlined */
            runtime_close_late(runtime_top());
        else
            runtime_close(runtime_top());
    }
    RowNumber row = site->kind == SITE_FROM ? hook_row(hook, arguments) : NO_ROW;
    if (row != NO_ROW)
        open_at(hook, row, ENDS_AT_UNTIL, stack);
    return site->kind == SITE_CALL || site->stretches.count > 0;
}

/* Functions may jump to each other for ever, so one that comes again takes its earlier place. */
static void open_tail_call(const Hook *hook, RowNumber row, const OpenPass *call)
{
    for (const OpenPass *pass = call; pass <= runtime_top(); pass++) {
        if (pass->origin == hook && (pass->row == row || hook->site->kind != SITE_CALL)) {
            if (pass < runtime_top())
                runtime_close(pass + 1);
            return;
        }
    }
    open_at(hook, row, ENDS_WITH_CALLER, call->stack);
}

/* A collector that reads the stack has to find the real return address there. */
static void open_until_stop(const Hook *hook, RowNumber row, const char **stack)
{
    static _Atomic bool is_watched[STUBS];
    int stub = stub_of(*stack);
    OpenPass *pass = stub < 0 ? NULL : open_at(hook, row, ENDS_AT_STOP, (const void *)stack);
    if (!pass)
        return;
    pass->return_address = *stack;
    runtime_expect_end(pass);
    if (!is_watched[stub])
        is_watched[stub] = reader_watch(*stack, 1, hook->visitor);
}

static bool open_until_return(const Hook *hook, RowNumber row, const char **stack)
{
    int stub = stub_of(*stack);
    OpenPass *pass = stub < 0 ? NULL : open_at(hook, row, ENDS_AT_RETURN, (const void *)stack);
    if (!pass)
        return false;
    atomic_store_explicit(&last_rows[stub], row, memory_order_relaxed);
    pass->return_address = *stack = hook->stubs + (size_t)stub * STUB_BYTES + STUB_CALL_BYTES;
    return true;
}

bool hook_call(const Hook *hook, void *const *arguments, const char **stack)
{
    const Site *site = hook->site;
    if (!hook_reach(hook, arguments, (const void *)stack))
        return false;
    RowNumber running = runtime_top() ? runtime_top()->row : NO_ROW;
    RowNumber row = site->kind == SITE_CALL ? hook_row(hook, arguments) : NO_ROW;
    row = row == NO_ROW ? running : row;
    if (row == running && site->stretches.count == 0 && !site->keeps_stack)
        return false;
    const OpenPass *call = hook_call_of(runtime_top());
    if (call && call->stack == stack && is_on_stack(call, (const void *)stack))
        open_tail_call(hook, row, call);
    else if (site->keeps_stack)
        open_until_stop(hook, row, stack);
    else
        return open_until_return(hook, row, stack);
    return false;
}

/* True if the function is to be called by the stub that is in place of its return address. */
bool hook_called(Registers *registers)
{
    const Hook *hook = registers->hook;
    registers->target = hook->prologue;
    bool is_idle =
        hook->site->kind == SITE_UNTIL && !is_over(runtime_top(), &registers->return_address);
    if (is_idle || !runtime_enter())
        return false;
    bool has_stub = hook_call(hook, registers->arguments, &registers->return_address);
    if (has_stub)
        registers->return_address -= STUB_CALL_BYTES;
    runtime_leave();
    return has_stub;
}

void hook_close_call(const OpenPass *call)
{
    for (const OpenPass *inner = runtime_top(); inner > call; inner--) {
        if (is_call(inner)) {
            runtime_doubt(inner->row);
            runtime_break_off(inner);
        }
    }
    runtime_close(call);
}

void hook_returned(const Registers *registers)
{
    if (!runtime_enter())
        return;
    const OpenPass *call = runtime_top();
    while (call && !(call->ending == ENDS_AT_RETURN && call->stack == &registers->return_address))
        call = runtime_below(call);
    if (call)
        hook_close_call(call);
    else
        runtime_doubt(last_rows[stub_of(registers->return_address) & (STUBS - 1)]);
    runtime_leave();
}

/* The personality of the stubs' frames: an exception is passing one. */
_Unwind_Reason_Code hook_unwound(int version, _Unwind_Action actions)
{
    (void)version;
    if (!(actions & _UA_CLEANUP_PHASE) || !runtime_top() || !runtime_enter())
        return _URC_CONTINUE_UNWIND;
    for (bool was_call = false; !was_call && runtime_top();) {
        was_call = runtime_top()->ending == ENDS_AT_RETURN && is_on_stack(runtime_top(), NULL);
        runtime_break_off(runtime_top());
    }
    runtime_leave();
    return _URC_CONTINUE_UNWIND;
}
