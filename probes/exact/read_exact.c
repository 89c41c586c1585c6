/* The runtime's reader under the translator. It is never counted itself, and reads the thread's
 * slot through gs. */
#include "probes/exact/counts_format.h"
#include "probes/runtime/own_code.h"
#include "probes/runtime/reader.h"

#define SLOT ((volatile CountSlot __seg_gs *)-sizeof(CountSlot))

static ReaderVisitor *the_visitor;
static void (*the_sampler)(uint64_t instructions);

static void visit(const greg_t *registers, uint64_t sampled);

static long ask(TranslatorRequest request, const void *pointer, size_t size)
{
    long answer = TRANSLATOR_CALL;
    register void (*visitor)(const greg_t *, uint64_t) __asm__("r10") = visit;
    __asm__ volatile("syscall"
                     : "+a"(answer)
                     : "D"((long)request), "S"(pointer), "d"(size), "r"(visitor)
                     : "rcx", "r11", "memory");
    return answer;
}

/* Negative in a process that is not translated, such as the translator's own first. */
static long mode(void)
{
    static _Atomic long known;
    if (!known)
        known = ask(ASK_MODE, NULL, 0);
    return known;
}

static void catch_up(void)
{
    if (mode() == TRANSLATOR_PROFILES)
        ask(ASK_CATCH_UP, NULL, 0);
}

static uint64_t sum_of_cells(void)
{
    catch_up();
    uint64_t sum = 0;
#pragma GCC unroll 16
    for (int i = 0; i < COUNT_CELLS; i++)
        sum += SLOT->cells[i];
    return sum;
}

int reader_open(const char *events)
{
    (void)events;
    return mode() > 0 ? 1 : -1;
}

bool reader_read(uint64_t *counts)
{
    counts[0] = SLOT->pauses ? SLOT->paused_at : sum_of_cells();
    return true;
}

void reader_pause(void)
{
    if (mode() < 0)
        return;
    if (!SLOT->pauses)
        SLOT->paused_at = sum_of_cells();
    SLOT->pauses++;
    catch_up();
}

void reader_resume(void)
{
    if (mode() < 0)
        return;
    if (SLOT->pauses == 1)
        SLOT->cells[0] -= sum_of_cells() - SLOT->paused_at;
    SLOT->pauses--;
    catch_up();
}

void reader_disown(const void *code, size_t size)
{
    ask(ASK_DISOWN, code, size);
}

void reader_name_pass(const char *name, size_t length)
{
    if (mode() == TRANSLATOR_PROFILES)
        ask(ASK_NAME_PASS, name, length);
}

bool reader_charge_rest(unsigned row, uint64_t charged)
{
    if (mode() < 0)
        return false;
    SLOT->charged = charged;
    SLOT->open_row = row;
    return true;
}

static void visit(const greg_t *registers, uint64_t sampled)
{
    if (sampled)
        the_sampler(sampled);
    else
        the_visitor(registers);
    ask(ASK_END_VISIT, NULL, 0);
}

bool reader_watch(const void *code, size_t size, ReaderVisitor *visitor)
{
    the_visitor = visitor;
    return ask(ASK_WATCH, code, size) > 0;
}

void reader_sample(void (*sampler)(uint64_t instructions))
{
    the_sampler = sampler;
    ask(ASK_SAMPLES, NULL, 0);
}
