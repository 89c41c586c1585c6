/* The loop of each thread: find or translate the next block, run the cache, and do what it came
 * out for. Outside the cache the thread's registers are exactly the program's. */
#pragma once

#include "probes/exact/thread.h"

_Noreturn void dispatch(Thread *thread);
