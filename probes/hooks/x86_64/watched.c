/* Functions that the translator watches: those that passes were inlined into, those with no room
 * for a jump, and those whose stack must not change. */
#include "probes/hooks/inside/inside.h"
#include "probes/runtime/reader.h"

enum {
    PLACES = 4 * EXCHANGE_SITES,
    LARGEST_GO_STACK = 1 << 30,
};

static const Hook *_Atomic by_start[PLACES];

static const Hook *_Atomic *place_of(const void *start)
{
    size_t place = ((uintptr_t)start * GOLDEN_RATIO >> 32) % PLACES;
    for (int step = 0; step < PLACES && by_start[place] && by_start[place]->function != start;
         step++)
        place = (place + 1) % PLACES;
    return &by_start[place];
}

static const char *start_of(const Stretch *stretch, const Hook *hook)
{
    return (const char *)hook->function - hook->site->address + stretch->address;
}

void hook_watch(const Hook *hook)
{
    *place_of(hook->function) = hook;
    const Stretch *stretches = exchange->stretches + hook->site->stretches.first;
    for (uint32_t i = 0; i < hook->site->stretches.count; i++)
        reader_watch(start_of(&stretches[i], hook), stretches[i].size, hook_visited);
    reader_watch(hook->function, 1, hook_visited);
}

/* Go moves its stacks, so there it counts from the stack's top. r14 points to both bounds. */
static uintptr_t height_of(const greg_t *registers)
{
    uintptr_t stack = registers[REG_RSP];
    uintptr_t bounds[2];
    bool is_go =
        hook_peek(bounds, (const void *)registers[REG_R14], sizeof bounds) == sizeof bounds &&
        bounds[0] <= stack && stack < bounds[1] && bounds[1] - bounds[0] <= LARGEST_GO_STACK;
    return is_go ? stack - bounds[1] : stack;
}

/* Deeper calls may return to the same address. */
static void close_returned(const greg_t *registers)
{
    for (const OpenPass *call = hook_call_of(runtime_top()); call && call->ending == ENDS_AT_STOP;
         call = hook_call_of(runtime_below(call))) {
        if (call->return_address == (const void *)registers[REG_RIP] &&
            call->height == height_of(registers)) {
            hook_close_call(call);
            return;
        }
    }
}

static void close_from(const OpenPass *pass)
{
    if (pass <= runtime_top())
        runtime_close(pass);
}

static bool holds(const Stretch *stretch, const Hook *hook, const char *address)
{
    return (size_t)(address - start_of(stretch, hook)) < stretch->size;
}

/* Makes the passes above `host` those that were inlined at `address`. */
static void follow_inlined(const OpenPass *host, const char *address)
{
    const Hook *hook = host->origin;
    const Stretch *stretches = exchange->stretches + hook->site->stretches.first;
    const OpenPass *next = host + 1;
    bool is_in_host = false;
    for (uint32_t i = 0; i < hook->site->stretches.count; i++) {
        Site *site = &exchange->sites[stretches[i].site];
        if (!holds(&stretches[i], hook, address))
            continue;
        is_in_host = true;
        if (site == hook->site)
            continue;
        if (next > runtime_top() || next->origin != site) {
            close_from(next);
            site->was_reached = true;
            RowNumber row = hook_row_of_text(site);
            OpenPass *pass = row == NO_ROW ? NULL : runtime_open(row, ENDS_WITH_STRETCH);
            if (!pass)
                continue;
            pass->origin = site;
            pass->stack = host->stack;
        }
        next++;
    }
    if (is_in_host)
        close_from(next);
}

void hook_visited(const greg_t *registers)
{
    if (!runtime_enter())
        return;
    const char *address = (const char *)registers[REG_RIP];
    const char **stack = (const char **)registers[REG_RSP];
    close_returned(registers);
    const Hook *hook = *place_of(address);
    void *arguments[] = {(void *)registers[REG_RDI], (void *)registers[REG_RSI],
                         (void *)registers[REG_RDX], (void *)registers[REG_RCX],
                         (void *)registers[REG_R8],  (void *)registers[REG_R9]};
    if (hook)
        hook_call(hook, arguments, stack);
    else
        runtime_drop_abandoned((const void *)stack);
    OpenPass *host = runtime_top();
    if (host && host->ending == ENDS_AT_STOP && !host->height)
        host->height = height_of(registers) + sizeof *stack;
    while (host && host->ending == ENDS_WITH_STRETCH)
        host = runtime_below(host);
    if (host && hook_call_of(host))
        follow_inlined(host, address);
    runtime_leave();
}
