#include "probes/exact/visits.h"

#include "probes/exact/profile.h"
#include "probes/exact/regions.h"

static uint64_t the_visitor;

void visits_watch(uint64_t start, uint64_t size, uint64_t visitor)
{
    the_visitor = visitor;
    lock();
    regions_watch(start, start + size);
    unlock();
}

void visits_begin(Thread *thread)
{
    Visit *visit = &thread->visit;
    if (visit->is_under_way)
        return;
    profile_catch_up(thread);
    visit->is_under_way = true;
    visit->stretch = thread->stretch;
    memcpy(visit->registers, thread->registers, sizeof visit->registers);
    vectors_save(&visit->vectors);
    thread->registers[REG_RIP] = the_visitor;
    thread->registers[REG_RDI] = (uint64_t)visit->registers;
    thread->registers[REG_RSP] = (uint64_t)(visit->stack + sizeof visit->stack) - sizeof(void *);
    thread->registers[REG_EFL] = 0;
}

void visits_end(Thread *thread)
{
    Visit *visit = &thread->visit;
    visit->is_under_way = false;
    thread->stretch = visit->stretch;
    thread->coming.caller = 0;
    memcpy(thread->registers, visit->registers, sizeof visit->registers);
    vectors_restore(&visit->vectors);
}
