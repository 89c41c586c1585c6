/* For a run that is counted from outside, and so has to be left alone. */
#include "probes/runtime/reader.h"

int reader_open(const char *events)
{
    (void)events;
    return 0;
}

bool reader_read(uint64_t *counts)
{
    *counts = 0;
    return true;
}
