#include "probes/exact/profile.h"
bool is_profiling;
void profile_start(void)
{
}
void profile_begin_thread(Thread *t)
{
    (void)t;
}
void profile_catch_up(Thread *t)
{
    (void)t;
}
void profile_name_pass(Thread *t, const char *n, size_t l)
{
    (void)t;
    (void)n;
    (void)l;
}
uint32_t profile_name_module(long f)
{
    (void)f;
    return 0;
}
uint32_t profile_add_block(const Block *b, const Instruction *i)
{
    (void)b;
    (void)i;
    return 0;
}
void profile_write(void)
{
}
void profile_forget_parent(void)
{
}
