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
