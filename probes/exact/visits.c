#include "probes/exact/visits.h"

#include "probes/exact/profile.h"
#include "probes/exact/regions.h"
#include "probes/exact/saved.h"

static uint64_t the_visitor;
static bool wants_samples;

void visits_watch(uint64_t start, uint64_t size, uint64_t visitor)
{
    the_visitor = visitor;
    lock();
    regions_watch(start, start + size);
    saved_follow_regions();
    unlock();
}

static void begin(Thread *thread, uint64_t sampled)
{
    Visit *visit = &thread->visit;
    if (visit->is_under_way)
        return;
    profile_catch_up(thread);
    visit->is_under_way = true;
    visit->stretch = thread->stretch;
    visit->caller = thread->coming.caller;
    memcpy(visit->registers, thread->registers, sizeof visit->registers);
    vectors_save(&visit->vectors);
    thread->registers[REG_RIP] = the_visitor;
    thread->registers[REG_RDI] = (uint64_t)visit->registers;
    thread->registers[REG_RSI] = sampled;
    thread->registers[REG_RSP] = (uint64_t)(visit->stack + sizeof visit->stack) - sizeof(void *);
    thread->registers[REG_EFL] = 0;
}

void visits_begin(Thread *thread)
{
    begin(thread, 0);
}

void visits_want_samples(uint64_t visitor)
{
    the_visitor = visitor;
    wants_samples = true;
}

void visits_sample(Thread *thread, uint64_t instructions)
{
    if (wants_samples && instructions > 0)
        begin(thread, instructions);
}

void visits_end(Thread *thread)
{
    Visit *visit = &thread->visit;
    visit->is_under_way = false;
    thread->stretch = visit->stretch;
    thread->coming.caller = visit->caller;
    memcpy(thread->registers, visit->registers, sizeof visit->registers);
    vectors_restore(&visit->vectors);
}
