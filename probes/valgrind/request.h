/* What the runtime can ask of the Valgrind tool. */
#pragma once

#include <valgrind/valgrind.h>

enum {
    /* Answers with the instructions that the calling thread has run. */
    REQUEST_THREAD_COUNT = VG_USERREQ_TOOL_BASE('P', 'W'),
    REQUEST_PAUSE,
    REQUEST_RESUME,
};
