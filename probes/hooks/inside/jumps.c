/* Stands in for the C library's functions that leave a pass without returning from it. */
#include "probes/hooks/inside/inside.h"
#include "probes/runtime/reader.h"

#include <dlfcn.h>

static void *next_of(const char *name, void *_Atomic *known)
{
    if (!*known) {
        reader_pause();
        *known = dlsym(RTLD_NEXT, name);
        reader_resume();
    }
    return *known;
}

static void leave_for(uintptr_t stack)
{
    if (!runtime_top() || !runtime_enter())
        return;
    const OpenPass *outermost = NULL;
    for (const OpenPass *pass = runtime_top(); pass && (uintptr_t)pass->stack < stack;
         pass = runtime_below(pass))
        outermost = pass->stack ? pass : outermost;
    if (outermost)
        runtime_break_off(outermost);
    runtime_leave();
}

#define JUMP(name)                                                                                 \
    EXPORTED void jump_by_##name(uintptr_t *buffer, int value) __asm__(#name);                     \
    void jump_by_##name(uintptr_t *buffer, int value)                                              \
    {                                                                                              \
        static void *_Atomic known;                                                                \
        void (*jump)(uintptr_t *, int) = (void (*)(uintptr_t *, int))next_of(#name, &known);       \
        leave_for(hook_stack_of_buffer(buffer));                                                   \
        jump(buffer, value);                                                                       \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)

EXPORTED int set_context(const ucontext_t *to) __asm__("setcontext");
int set_context(const ucontext_t *to)
{
    static void *_Atomic known;
    int (*set)(const ucontext_t *) = (int (*)(const ucontext_t *))next_of("setcontext", &known);
    leave_for(hook_stack_of_context(to));
    return set(to);
}

/* The passes of a context are closed while it is suspended. It may go on in another thread. */
EXPORTED int swap_context(ucontext_t *from, const ucontext_t *to) __asm__("swapcontext");
int swap_context(ucontext_t *from, const ucontext_t *to)
{
    typedef int Swap(ucontext_t *, const ucontext_t *);
    static void *_Atomic known;
    Swap *swap = (Swap *)next_of("swapcontext", &known);
    const OpenPass *outermost = NULL;
    for (const OpenPass *pass = runtime_top(); pass; pass = runtime_below(pass))
        outermost = pass->stack ? pass : outermost;
    if (!outermost || !runtime_enter())
        return swap(from, to);
    size_t count = runtime_top() - outermost + 1;
    OpenPass suspended[count];
    for (size_t i = 0; i < count; i++)
        suspended[i] = outermost[i];
    runtime_close(outermost);
    runtime_leave();
    int result = swap(from, to);
    if (!runtime_enter())
        return result;
    for (size_t i = 0; i < count; i++) {
        OpenPass *pass = runtime_open(suspended[i].row, suspended[i].ending);
        if (pass) {
            pass->origin = suspended[i].origin;
            pass->stack = suspended[i].stack;
            pass->return_address = suspended[i].return_address;
        }
    }
    runtime_leave();
    return result;
}
