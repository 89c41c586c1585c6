/* Hardware counters and clocks cannot leave anything out. */
#include "probes/runtime/reader.h"

void reader_pause(void)
{
}

void reader_resume(void)
{
}

void reader_disown(const void *code, size_t size)
{
    (void)code;
    (void)size;
}

void reader_name_pass(const char *name, size_t length)
{
    (void)name;
    (void)length;
}
