#include "probes/runtime/reader.h"
#include "probes/valgrind/request.h"

int reader_open(const char *events)
{
    (void)events;
    return 1;
}

bool reader_read(uint64_t *counts)
{
    counts[0] = VALGRIND_DO_CLIENT_REQUEST_EXPR(UINT64_MAX, REQUEST_THREAD_COUNT, 0, 0, 0, 0, 0);
    return counts[0] != UINT64_MAX;
}

void reader_pause(void)
{
    VALGRIND_DO_CLIENT_REQUEST_STMT(REQUEST_PAUSE, 0, 0, 0, 0, 0);
}

void reader_resume(void)
{
    VALGRIND_DO_CLIENT_REQUEST_STMT(REQUEST_RESUME, 0, 0, 0, 0, 0);
}
