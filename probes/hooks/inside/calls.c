/* Opens and closes passes as hooked functions are called, return, throw and are jumped out of. */
#include "probes/hooks/inside/inside.h"

#include <unwind.h>

/* Two addresses this close are on the same stack. */
#define SAME_STACK (16 << 10)

/* The call that `pass` belongs to. */
static const OpenPass *call_of(const OpenPass *pass)
{
    while (pass && pass->ending == ENDS_WITH_CALLER)
        pass--;
    return pass && pass->ending == ENDS_AT_RETURN ? pass : NULL;
}

/* longjmp() tells nobody. A call is over once the stack has shrunk past it or was reused. */
static void close_abandoned(void *const *stack)
{
    for (const OpenPass *call; (call = call_of(runtime_top()));) {
        bool is_past = call->stack < stack && (char *)stack - (char *)call->stack < SAME_STACK;
        if (!is_past && *call->stack == hook_return)
            return;
        runtime_break_off(call);
    }
}

/* Such a pass ends when the function that started it, or one further out, comes to a boundary. */
static bool is_over(const OpenPass *pass, void *const *stack)
{
    return pass && pass->ending == ENDS_AT_UNTIL && pass->stack <= stack;
}

static void close_started(void *const *stack)
{
    while (is_over(runtime_top(), stack))
        runtime_close(runtime_top());
}

/* Functions may jump to each other for ever, so one that comes again takes its earlier place. */
static void open_tail_call(RowNumber row)
{
    const OpenPass *call = call_of(runtime_top());
    for (const OpenPass *pass = call; pass && pass < runtime_top(); pass++) {
        if (pass->row == row) {
            runtime_close(pass + 1);
            return;
        }
    }
    if (call)
        runtime_open(row, ENDS_WITH_CALLER);
}

static bool open_call(RowNumber row, Registers *registers)
{
    if (row == NO_ROW || (runtime_top() && runtime_top()->row == row))
        return false;
    if (registers->return_address == hook_return) {
        open_tail_call(row);
        return false;
    }
    OpenPass *pass = runtime_open(row, ENDS_AT_RETURN);
    if (!pass)
        return false;
    pass->stack = &registers->return_address;
    pass->return_address = registers->return_address;
    pass->callers_rbx = registers->rbx;
    registers->rbx = pass;
    return true;
}

/* True if the function is to return through hook_return. */
bool hook_called(Registers *registers)
{
    const Hook *hook = registers->hook;
    Site *site = hook->site;
    void *const *stack = &registers->return_address;
    registers->target = hook->prologue;
    if ((site->kind == SITE_UNTIL && !is_over(runtime_top(), stack)) || !runtime_enter())
        return false;
    if (!site->was_reached)
        site->was_reached = true;
    close_abandoned(stack);
    if (site->kind == SITE_LOADER)
        hook_new_files();
    if (site->kind == SITE_FROM || site->kind == SITE_UNTIL)
        close_started(stack);
    if (site->kind == SITE_FROM) {
        OpenPass *pass = runtime_open(hook_row(hook, registers->arguments), ENDS_AT_UNTIL);
        if (pass)
            pass->stack = stack;
    }
    bool is_open =
        site->kind == SITE_CALL && open_call(hook_row(hook, registers->arguments), registers);
    runtime_leave();
    return is_open;
}

void hook_returned(Registers *registers)
{
    const OpenPass *pass = registers->rbx;
    registers->rbx = pass->callers_rbx;
    if (!runtime_enter())
        return;
    for (const OpenPass *inner = runtime_top(); inner > pass; inner--)
        if (inner->ending == ENDS_AT_RETURN)
            runtime_break_off(inner);
    runtime_close(pass);
    runtime_leave();
}

/* The personality of the frame that calls hooked functions: an exception is passing it. */
_Unwind_Reason_Code hook_unwound(int version, _Unwind_Action actions)
{
    (void)version;
    if (!(actions & _UA_CLEANUP_PHASE) || !runtime_top() || !runtime_enter())
        return _URC_CONTINUE_UNWIND;
    for (bool was_call = false; !was_call && runtime_top();) {
        was_call = runtime_top()->ending == ENDS_AT_RETURN && *runtime_top()->stack == hook_return;
        runtime_break_off(runtime_top());
    }
    runtime_leave();
    return _URC_CONTINUE_UNWIND;
}
